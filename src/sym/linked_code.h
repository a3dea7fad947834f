/* A module's functions as the linker knows them, without DWARF: by its symbols and PLT stubs, or else by the bounds of
 * its unwind entries. */
#pragma once

#include "core/symbols.h"
#include "sym/dwarf/ranges.h"
#include "sym/elf/eh_frame.h"
#include "sym/elf/plt.h"

/* All zeros but for the first three is one that knows nothing, and names each address by its module and offset. */
struct linked_code {
    const struct module *module;
    uint32_t index;            /* the module's */
    struct symbols *symbols;   /* where functions go */
    struct symbol_table table; /* for the kernel, the caller fills it */
    bool has_all_symbols;      /* rather than only those that it exports */
    char *refusal;             /* why its MiniDebugInfo is not used, or NULL */

    const struct image *image;
    struct image *embedded;
    Elf *elf, *separate_elf;
    struct plt plt;
    frame_descriptions descriptions;
    bool listed_descriptions;
    struct map function_at; /* by the start of its symbol */
};

/* `separate` is the binary's debug file, or NULL. It does not touch `symbols`. */
void linked_code_read(struct linked_code *code, const struct image *image, const struct image *separate);
/* Leaves it knowing nothing. */
void linked_code_free(struct linked_code *code);

/* NULL if no symbol or stub covers the address. */
const struct symbol *linked_code_symbol(const struct linked_code *code, uint64_t address);
uint32_t linked_code_function(struct linked_code *code, uint64_t address);
/* The function whose address the loader puts in a GOT slot, or NONE. */
uint32_t linked_code_import(struct linked_code *code, uint64_t slot);
/* Where the function at an address starts. False if nothing says. */
bool linked_code_start(struct linked_code *code, uint64_t address, uint64_t *start);
/* As resolver_pieces. */
void linked_code_pieces(struct linked_code *code, uint64_t address, range_index *pieces);
