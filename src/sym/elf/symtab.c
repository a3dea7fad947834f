#include "sym/elf/symtab.h"

#include "core/base/text.h"
#include "sym/elf/demangle.h"
#include "sym/locate/debug_files.h"

#include <inttypes.h>

void symtab_read(struct symtab *symtab, const struct image *image, const struct image *separate) {
    symtab->image = image;
    symtab->elf = image_elf(image);
    symtab->has_all_symbols = symbol_index_add_elf(&symtab->table, symtab->elf, image->architecture);
    if (!image->has_sections)
        symbol_index_add_dynamic(&symtab->table, image, symtab->elf);
    if (!symtab->has_all_symbols && !separate)
        separate = symtab->embedded = debug_file_embedded(image, &symtab->refusal);
    if (!symtab->has_all_symbols && separate) {
        symtab->separate_elf = image_elf(separate);
        symtab->has_all_symbols = symbol_index_add_elf(&symtab->table, symtab->separate_elf, image->architecture);
    }
    symtab->ada = (struct ada_units){{symtab->elf, symtab->separate_elf}};
    symbol_index_finish(&symtab->table);
    plt_read(&symtab->plt, image, symtab->elf, &symtab->table);
}

void symtab_free(struct symtab *symtab) {
    plt_free(&symtab->plt);
    ada_units_free(&symtab->ada);
    symbol_index_free(&symtab->table);
    elf_end(symtab->elf);
    elf_end(symtab->separate_elf);
    image_free(symtab->embedded);
    ARRAY_FREE(symtab->fdes);
    map_free(&symtab->function_at);
    free(symtab->refusal);
    *symtab = (struct symtab){symtab->module, symtab->index, symtab->symbols};
}

const struct symbol *symtab_symbol(const struct symtab *symtab, uint64_t address) {
    const struct symbol *stub = symbol_index_find(&symtab->plt.stubs, address);
    return stub ? stub : symbol_index_find(&symtab->table, address);
}

static const struct fde *find_fde(struct symtab *symtab, uint64_t address) {
    if (!symtab->listed_fdes && symtab->image)
        symtab->fdes = eh_frame_list(symtab->image);
    symtab->listed_fdes = true;
    return eh_frame_find(&symtab->fdes, address);
}

/* Whether a local symbol is one of several static functions of a name, rather than a clone of a global one. */
static bool has_namesake(struct symtab *symtab, const struct symbol *symbol) {
    if (!symbol->file)
        return false;
    symbol_list relatives = symbol_index_relatives(&symtab->table, symbol);
    bool is_clone = symbol->name[symbol_base_length(symbol->name)] == '.';
    bool others = false;
    bool original_in_file = !is_clone;
    bool global_original = false;
    ARRAY_EACH (relative, relatives) {
        bool same_file = text_equal((*relative)->file, symbol->file);
        others |= !same_file;
        original_in_file |= same_file && !(*relative)->name[symbol_base_length((*relative)->name)];
        global_original |= !(*relative)->file;
    }
    ARRAY_FREE(relatives);
    return others && (original_in_file || !global_original);
}

static bool is_original(const struct symbol *symbol) {
    const char *rest = symbol->name + symbol_base_length(symbol->name);
    return !*rest || (text_starts_with(rest, ".lto_priv.") && !strchr(rest + strlen(".lto_priv."), '.'));
}

/* Which it is of the static functions that share a name and a file name, as those of a/util.c and b/util.c do. */
static uint32_t rank_among_namesakes(struct symtab *symtab, const struct symbol *symbol) {
    if (!symtab->image || symbol->plt || symbol->binding != STB_LOCAL || !is_original(symbol))
        return 0;
    symbol_list relatives = symbol_index_relatives(&symtab->table, symbol);
    uint32_t rank = 0;
    ARRAY_EACH (relative, relatives)
        rank +=
            is_original(*relative) && text_equal((*relative)->file, symbol->file) && (*relative)->start < symbol->start;
    ARRAY_FREE(relatives);
    return rank;
}

static uint32_t add_linked_function(struct symtab *symtab, const struct symbol *symbol, const char *suffix,
                                    const char *file, uint32_t rank) {
    struct symbols *symbols = symtab->symbols;
    enum language language = ada_units_hold(&symtab->ada, symbol->name, symbol->file) ? LANGUAGE_ADA : LANGUAGE_UNKNOWN;
    SCOPED(demangled_free) struct demangled demangled = demangle(symbol->name, language);
    OWNED char *name = text_format("%s%s", demangled.name, suffix);
    uint64_t identity = *suffix || file ? hash_text(file ? file : suffix, demangled.identity) : demangled.identity;
    return symbols_add_function(symtab->symbols,
                                (struct function){identity + rank, symtab->index, symbols_add_text(symbols, name),
                                                  symbols_add_text(symbols, demangled.signature),
                                                  symbols_add_text(symbols, file), 0});
}

uint32_t symtab_function(struct symtab *symtab, uint64_t address) {
    const struct symbol *symbol = symtab_symbol(symtab, address);
    if (!symbol && symtab->module->kind == MODULE_ANONYMOUS)
        return symbols_add_named_function(symtab->symbols, symtab->index, symtab->module->path);
    if (!symbol) {
        const struct fde *fde = find_fde(symtab, address);
        OWNED char *name = text_format("%s+0x%" PRIx64, module_name(symtab->module), fde ? fde->start : address);
        return symbols_add_named_function(symtab->symbols, symtab->index, name);
    }
    uint32_t function = map_get(&symtab->function_at, symbol->start);
    if (function == NONE) {
        function = add_linked_function(symtab, symbol, symbol->plt ? "@plt" : "",
                                       has_namesake(symtab, symbol) ? symbol->file : NULL,
                                       rank_among_namesakes(symtab, symbol));
        map_put(&symtab->function_at, symbol->start, function);
    }
    return function;
}

uint32_t symtab_import(struct symtab *symtab, uint64_t slot) {
    const char *import = plt_slot_name(&symtab->plt, slot);
    return import ? add_linked_function(symtab, &(struct symbol){.name = import}, "@got", NULL, 0) : NONE;
}

bool symtab_start(struct symtab *symtab, uint64_t address, uint64_t *start) {
    const struct symbol *symbol = symtab_symbol(symtab, address);
    const struct fde *fde = symbol ? NULL : find_fde(symtab, address);
    if (symbol || fde)
        *start = symbol ? symbol->start : fde->start;
    return symbol || fde;
}

/* Only the name NAME.cold says that a piece belongs to NAME. */
static void add_symbol_pieces(struct symtab *symtab, const struct symbol *symbol, range_array *pieces) {
    size_t length = strlen(symbol->name) - (text_ends_with(symbol->name, ".cold") ? strlen(".cold") : 0);
    symbol_list relatives = symbol_index_relatives(&symtab->table, symbol);
    ARRAY_PUSH(*pieces, {symbol->start, symbol->end, symbol->thumb});
    ARRAY_EACH (relative, relatives) {
        const struct symbol *other = *relative;
        bool same_file = !other->file || !symbol->file || text_equal(other->file, symbol->file);
        if (strncmp(other->name, symbol->name, length) != 0 || !same_file || text_equal(other->name, symbol->name))
            continue;
        struct owned_range piece = {other->start, other->end, other->thumb};
        if (text_equal(other->name + length, ".cold")) {
            ARRAY_PUSH(*pieces, piece);
        } else if (!other->name[length] && pieces->count == 1) {
            ARRAY_PUSH(*pieces, pieces->items[0]);
            pieces->items[0] = piece;
        }
    }
    ARRAY_FREE(relatives);
}

void symtab_pieces(struct symtab *symtab, uint64_t address, range_array *pieces) {
    const struct symbol *symbol = symtab_symbol(symtab, address);
    const struct fde *fde = symbol ? NULL : find_fde(symtab, address);
    if (symbol)
        add_symbol_pieces(symtab, symbol, pieces);
    else if (fde)
        ARRAY_PUSH(*pieces, {fde->start, fde->end, 0});
}
