/* Opens a file's DWARF for libdw, with only the sections that we read. libdw would inflate every compressed section,
 * one after the other and with zlib; this inflates the wanted ones side by side with libdeflate, or with zstd. */
#pragma once

#include "core/base/error.h"
#include "core/base/reader.h"
#include "sym/elf/image.h"

#include <elfutils/libdw.h>

enum dwarf_use {
    DWARF_FOR_SYMBOLS,
    DWARF_FOR_UNWINDING,
};

struct inflated {
    void *bytes;
    size_t size;
};

/* All zeros is a closed one. */
struct dwarf_file {
    Elf *elf;
    Dwarf *dwarf;
    bool swap;
    char *real_path; /* what libdw takes for its path; NULL for a copy */
    ARRAY(struct inflated) inflated;
};

/* Whether it succeeds or not, the file is to be closed. */
bool dwarf_file_open(struct dwarf_file *file, const struct image *image, enum dwarf_use use, struct error *error);
void dwarf_file_close(struct dwarf_file *file);
/* Over the section ".debug_NAME"; empty if there is none. */
struct reader dwarf_file_section(const struct dwarf_file *file, const char *name);
/* Whether it links to a dwz file. Unless it is given that, libdw opens whatever is at the path, even a FIFO. */
bool dwarf_would_open_another(Dwarf *dwarf);
