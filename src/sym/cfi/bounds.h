/* Keeps from libdw the unwind rules that would exhaust memory. It makes room for every register up to the highest that
 * a rule names, and copies them all whenever a rule remembers its state, so a few bytes can ask for gigabytes. */
#pragma once

#include "sym/elf/image.h"

/* The entries that libdw takes from a file's .eh_frame. */
struct cfi_bounds {
    const struct image *image;
    const unsigned char *identity; /* the ELF header's */
    Elf_Data entries;
    bool is_eh_frame;
    uint64_t address;    /* of the entries */
    struct reader index; /* the rows of .eh_frame_hdr; without any, all entries are checked at once */
    uint64_t index_address;
    bool is_refused;
};

/* The handle to give libdw. It may lack the sections. */
Elf *cfi_elf(const struct image *image);
/* It lasts as long as `elf`, the handle that libdw is given. */
struct cfi_bounds cfi_bounds_of_eh_frame(const struct image *image, Elf *elf);
/* Whether libdw may be asked for the rules at an address. */
bool cfi_bounds_allow(const struct cfi_bounds *bounds, uint64_t address);
/* The same for any address in .debug_frame, once libdw has opened `elf`. */
bool cfi_bounds_allow_debug_frame(const struct image *image, Elf *elf);
