/* Lists the functions that a binary's .eh_frame describes. That gives stripped code its function boundaries, and
 * libunwind an index even where the linker wrote none. */
#pragma once

#include "sym/elf/image.h"

struct frame_description {
    uint64_t start, end;
    uint64_t address; /* of the description itself */
};

/* Sorted. */
typedef ARRAY(struct frame_description) frame_descriptions;

/* The caller frees the list. */
frame_descriptions eh_frame_list(const struct image *image);
/* NULL if none covers the address. */
const struct frame_description *eh_frame_find(const frame_descriptions *descriptions, uint64_t address);
