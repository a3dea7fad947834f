/* Finds, in a live process, the binary behind code that is not simply mapped from one: code that was moved off its
 * file, as onto huge pages; an image embedded in another file; and one that only the process's memory still has. */
#pragma once

#include "record/process/mapped_files.h"

/* As tracker_source's `find_origin`. */
bool origins_find(struct mapped_files *files, int32_t pid, const struct mapping *mapping, uint64_t ip,
                  struct code_origin *origin);
