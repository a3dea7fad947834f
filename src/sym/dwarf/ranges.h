/* Address ranges of debug entries, indexed for lookup. */
#pragma once

#include "sym/elf/image.h"

#include <elfutils/libdw.h>

struct owned_range {
    uint64_t start, end;
    uint32_t owner;
};

/* All zeros is empty. */
typedef ARRAY(struct owned_range) range_index;

/* Adds the entry's ranges, but for those that the linker discarded. False if none is left. */
bool range_index_add(range_index *index, Dwarf_Die *die, const struct image *code, uint32_t owner);
/* Makes the ranges sorted and disjoint. Where they overlapped, the one that was added last holds. */
void range_index_flatten(range_index *index);
/* In a flattened index: the owner, or NONE. Lowers *until to where the answer changes. */
uint32_t range_index_find(const range_index *index, uint64_t address, uint64_t *until);
