/* A module's functions as the linker knows them, without DWARF: by its symbols and PLT stubs, or else by the bounds of
 * its unwind entries. */
#pragma once

#include "core/symbols.h"
#include "sym/cfi/eh_frame.h"
#include "sym/dwarf/ranges.h"
#include "sym/elf/ada.h"
#include "sym/elf/plt.h"

/* Set `module`, `index` and `symbols`, and zero the rest. Until symtab_read, an address is named by module and offset.
 */
struct symtab {
    const struct module *module;
    uint32_t index;            /* the module's */
    struct symbols *symbols;   /* where functions go */
    struct symbol_index table; /* for the kernel, the caller fills it */
    bool has_all_symbols;      /* rather than only those that it exports */
    char *refusal;             /* why its MiniDebugInfo is not used, or NULL */

    const struct image *image;
    struct image *embedded;
    Elf *elf, *separate_elf;
    struct plt plt;
    struct ada_units ada;
    fde_array fdes;
    bool listed_fdes;
    struct map function_at; /* by the start of its symbol */
};

/* `separate` is the binary's debug file, or NULL. It does not touch `symbols`. */
void symtab_read(struct symtab *symtab, const struct image *image, const struct image *separate);
/* It may still be used, as before symtab_read. */
void symtab_free(struct symtab *symtab);

/* NULL if no symbol or stub covers the address. */
const struct symbol *symtab_symbol(const struct symtab *symtab, uint64_t address);
uint32_t symtab_function(struct symtab *symtab, uint64_t address);
/* The function whose address the loader puts in a GOT slot, or NONE. */
uint32_t symtab_import(struct symtab *symtab, uint64_t slot);
/* Where the function at an address starts. False if nothing says. */
bool symtab_start(struct symtab *symtab, uint64_t address, uint64_t *start);
/* As resolver_pieces. */
void symtab_pieces(struct symtab *symtab, uint64_t address, range_array *pieces);
