/* Finds the one symbol, of data or of code, that covers an address. It builds no index, and so suits a few look-ups. */
#pragma once

#include "sym/elf/image.h"

struct covering_symbol {
    char *name; /* as linked; NULL if there is none. The caller frees it. */
    uint64_t offset, size;
};

struct covering_symbol covering_symbol_find(const struct image *image, uint64_t address);
