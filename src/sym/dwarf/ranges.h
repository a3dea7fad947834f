/* Address ranges of debug entries, indexed for lookup. */
#pragma once

#include "sym/elf/image.h"

#include <elfutils/libdw.h>

struct owned_range {
    uint64_t start, end;
    uint32_t owner;
};

typedef ARRAY(struct owned_range) range_array;

/* Adds the entry's ranges, but for those that the linker discarded. False if none is left. */
bool ranges_add(range_array *ranges, Dwarf_Die *die, const struct image *code, uint32_t owner);
/* Among sorted and disjoint ones: the owner, or NONE. Lowers *until to where the answer may change. */
uint32_t ranges_find(const range_array *ranges, uint64_t address, uint64_t *until);

/* All zeros is empty. */
struct range_index {
    range_array ranges; /* all are added before the first search; where they overlap, the last holds */
    uint32_t searches;
};

/* As ranges_find. */
uint32_t range_index_find(struct range_index *index, uint64_t address, uint64_t *until);
