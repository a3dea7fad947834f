/* Named ranges of code, from ELF symbol tables, PLT stubs or kallsyms. */
#pragma once

#include "core/base/intern.h"
#include "sym/elf/image.h"

struct symbol {
    uint64_t start, end;
    const char *name; /* as the linker has it */
    const char *file; /* the source file of a local symbol, where the table says */
    uint8_t binding;  /* STB_ */
    bool sized;       /* else `end` is only a bound, and the next symbol ends it too */
    bool thumb, plt;
    bool has_alias;    /* another function, for all that the names tell, has its code */
    bool is_transient; /* it is of code that the kernel makes and frees as it runs */
};

/* All zeros is an empty table. */
struct symbol_index {
    ARRAY(struct symbol) symbols;
    text_array owned; /* memory that names point into */
    struct intern by_base_name;
};

void symbol_index_free(struct symbol_index *table);
/* Adds the functions in .symtab, or else in .dynsym. Their names belong to `elf`. True if it has a .symtab. */
bool symbol_index_add_elf(struct symbol_index *table, Elf *elf, enum architecture architecture);
/* The same for what a binary without section headers exports. */
void symbol_index_add_dynamic(struct symbol_index *table, const struct image *image, Elf *elf);
/* Sorts it, and keeps the plainest of each set of aliases. Call it after adding, before the rest. */
void symbol_index_finish(struct symbol_index *table);

/* NULL if no symbol covers the address. */
const struct symbol *symbol_index_find(const struct symbol_index *table, uint64_t address);

typedef ARRAY(const struct symbol *) symbol_list;
/* All whose names are the same as this one's but for a clone suffix, itself included. The caller frees the list. */
symbol_list symbol_index_relatives(struct symbol_index *table, const struct symbol *symbol);

/* The length of a name without the suffixes of compiler clones (.cold, .isra.0) and of symbol versions. */
size_t symbol_base_length(const char *name);
