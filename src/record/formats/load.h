/* Opens recordings of any supported format as one profile, with its addresses resolved. */
#pragma once

#include "core/base/error.h"
#include "record/formats/load_options.h"

struct profile;

/* Reads the files, "-" being standard input, into a profile fresh from profile_init. What is wrong with a file that
 * still opens is among the trace's notices. */
bool load_profile(char *const *files, size_t count, const struct load_options *options, struct profile *profile,
                  struct error *error);

/* Quickly reads only the first samples of a large file, to show while load_profile reads it all. Addresses that
 * bring no names get those of the symbol tables. False if it is no such file, or was cancelled. */
bool load_start(const char *path, const struct load_options *options, struct profile *profile);

/* Our own recordings bring their machine code; for the others this fetches it from the binaries. It adds to
 * symbols.code and symbols.sources for each physical function whose sampled addresses have one of the `count`
 * functions in their inline chains, or for all if `functions` is NULL. An analysis needs updating afterwards. */
void load_code(struct profile *profile, const struct load_options *options, const uint32_t *functions, size_t count);

/* A file's format, or NULL if it is none that we read. It looks only at the file's start. */
const struct format *load_format(const char *path);
