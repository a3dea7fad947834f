/* A file that is written under a temporary name and then takes its own, so that a failure harms no earlier file. */
#pragma once

#include "core/base/error.h"

struct destination {
    int descriptor;
    char *path;
    char *temporary; /* NULL once committed, and for a pipe or device, which is written as it is */
    bool is_recording, is_file;
    bool is_nameless; /* it does not have even the temporary name yet */
};

/* "-" is standard output. A recording has mode 0600, and keeps the file before it as PATH.old. */
bool destination_open(struct destination *destination, const char *path, bool is_recording, struct error *error);
/* Gives the file its name. It may be written further. */
bool destination_commit(struct destination *destination, struct error *error);
/* For a committed file that has been written since, to `size` bytes in all. If it was removed or replaced meanwhile, it
 * is written again: under its name if that is free, else under PATH.1 or the like, which `path` then says. */
bool destination_restore(struct destination *destination, uint64_t size, struct error *error);
/* Removes the file unless it was committed. */
void destination_close(struct destination *destination);
/* Describes the errno of a failed write, and yields false. */
bool destination_fail(const struct destination *destination, struct error *error);
