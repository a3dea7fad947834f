/* Decompresses a file's DWARF into a small ELF file in memory. libdw would inflate every compressed section, one after
 * the other and with zlib; this inflates the wanted ones side by side, and a large one on several threads. */
#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "sym/elf/image.h"

/* All zeros is none. */
struct inflated {
    uint8_t *bytes;
    size_t size;
};

/* `wanted` has sections' names without ".debug_", and ends in NULL. If the file has no compressed DWARF, it succeeds
 * with none. Whether it succeeds or not, the result is to be freed. */
bool inflate_dwarf(const struct image *image, const char *const *wanted, const struct progress *progress,
                   struct inflated *inflated, struct error *error);
void inflated_free(struct inflated *inflated);
