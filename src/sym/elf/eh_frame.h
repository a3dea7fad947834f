/* Lists the functions that a binary's .eh_frame describes. That gives stripped code its function boundaries, and
 * libunwind an index even where the linker wrote none. */
#pragma once

#include "sym/elf/image.h"

#include <elfutils/libdw.h>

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

/* How the descriptions that belong to a common entry spell addresses; DW_EH_PE_omit if that cannot be read. */
uint8_t eh_frame_address_encoding(const Dwarf_CIE *common, const struct image *image);
/* A pointer in such an encoding, without what it is relative to. */
uint64_t eh_frame_read_pointer(struct reader *reader, uint8_t encoding, bool wide);
