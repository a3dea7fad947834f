/* Lists the functions that a binary's .eh_frame describes. That gives stripped code its function boundaries, and
 * libunwind an index even where the linker wrote none. */
#pragma once

#include "sym/elf/image.h"

#include <elfutils/libdw.h>

struct fde {
    uint64_t start, end;
    uint64_t address; /* of the FDE itself */
};

/* Sorted. */
typedef ARRAY(struct fde) fde_array;

/* The caller frees the list. */
fde_array eh_frame_list(const struct image *image);
/* NULL if none covers the address. */
const struct fde *eh_frame_find(const fde_array *fdes, uint64_t address);

/* How the FDEs that belong to a CIE spell addresses; DW_EH_PE_omit if that cannot be read. */
uint8_t eh_frame_address_encoding(const Dwarf_CIE *cie, const struct image *image);
/* A pointer in such an encoding, without what it is relative to. */
uint64_t eh_frame_read_pointer(struct reader *reader, uint8_t encoding, bool wide);
