/* The tables that the loader finds through the dynamic segment, for a binary that has no section headers. */
#pragma once

#include "sym/elf/image.h"

/* Each is NULL, or 0, where the binary has none. */
struct dynamic_tables {
    Elf_Data *symbols; /* it may run on beyond `symbol_count`, and relocations may refer there */
    size_t symbol_count;
    Elf_Data *names;
    Elf_Data *relocations, *plt_relocations;
    uint64_t got;
};

/* The tables belong to `elf`, a handle of the image. */
struct dynamic_tables dynamic_tables_find(const struct image *image, Elf *elf);
