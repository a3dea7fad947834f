/* Opens a file's DWARF for libdw. */
#pragma once

#include "sym/dwarf/inflate.h"

#include <elfutils/libdw.h>

struct debug_sources {
    const struct image *code;   /* the binary */
    const struct image *debug;  /* the file with the DWARF, which may be the same */
    const struct image *shared; /* dwz's, or NULL */
};

enum dwarf_use {
    DWARF_FOR_SYMBOLS,
    DWARF_FOR_UNWINDING,
};

/* All zeros is a closed one. */
struct dwarf_file {
    struct inflated inflated;
    Elf *elf; /* none of its sections is compressed */
    Dwarf *dwarf;
    bool swap;
    /* With split DWARF, libdw reads the file where it lies, since it looks for the other files from there. */
    struct image *in_place;
    Elf *elf_in_place;
};

/* Whether it succeeds or not, the file is to be closed. */
bool dwarf_file_open(struct dwarf_file *file, const struct image *image, enum dwarf_use use,
                     const struct progress *progress, struct error *error);
void dwarf_file_close(struct dwarf_file *file);
/* Over the section ".debug_NAME"; empty if there is none. */
struct reader dwarf_file_section(const struct dwarf_file *file, const char *name);
/* Whether it links to a dwz file. Unless it is given that, libdw opens whatever is at the path, even a FIFO. */
bool dwarf_would_open_another(Dwarf *dwarf);
