#include "sym/linked_code.h"

#include "core/base/text.h"
#include "sym/demangle.h"
#include "sym/elf/debug_files.h"

#include <inttypes.h>

void linked_code_read(struct linked_code *code, const struct image *image, const struct image *separate) {
    code->image = image;
    code->elf = image_elf(image);
    code->has_all_symbols = symbol_table_add_elf(&code->table, code->elf, image->architecture);
    if (!code->has_all_symbols && !separate)
        separate = code->embedded = debug_file_embedded(image, &code->refusal);
    if (!code->has_all_symbols && separate) {
        code->separate_elf = image_elf(separate);
        code->has_all_symbols = symbol_table_add_elf(&code->table, code->separate_elf, image->architecture);
    }
    symbol_table_finish(&code->table);
    plt_read(&code->plt, code->elf, image->architecture, &code->table);
}

void linked_code_free(struct linked_code *code) {
    plt_free(&code->plt);
    symbol_table_free(&code->table);
    elf_end(code->elf);
    elf_end(code->separate_elf);
    image_free(code->embedded);
    ARRAY_FREE(code->descriptions);
    map_free(&code->function_at);
    free(code->refusal);
    *code = (struct linked_code){code->module, code->index, code->symbols};
}

const struct symbol *linked_code_symbol(const struct linked_code *code, uint64_t address) {
    const struct symbol *stub = symbol_table_find(&code->plt.stubs, address);
    return stub ? stub : symbol_table_find(&code->table, address);
}

static const struct frame_description *find_description(struct linked_code *code, uint64_t address) {
    if (!code->listed_descriptions && code->image)
        code->descriptions = eh_frame_list(code->image);
    code->listed_descriptions = true;
    return eh_frame_find(&code->descriptions, address);
}

/* Whether a local symbol is one of several static functions of a name, rather than a clone of a global one. */
static bool has_namesake(struct linked_code *code, const struct symbol *symbol) {
    if (!symbol->file)
        return false;
    symbol_list relatives = symbol_table_relatives(&code->table, symbol);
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
static uint32_t rank_among_twins(struct linked_code *code, const struct symbol *symbol) {
    if (!code->image || symbol->plt || symbol->binding != STB_LOCAL || !is_original(symbol))
        return 0;
    symbol_list relatives = symbol_table_relatives(&code->table, symbol);
    uint32_t rank = 0;
    ARRAY_EACH (relative, relatives)
        rank +=
            is_original(*relative) && text_equal((*relative)->file, symbol->file) && (*relative)->start < symbol->start;
    ARRAY_FREE(relatives);
    return rank;
}

static uint32_t add_linked_function(struct linked_code *code, const char *linkage, const char *suffix, const char *file,
                                    uint32_t rank) {
    struct symbols *symbols = code->symbols;
    SCOPED(demangled_free) struct demangled demangled = demangle(linkage);
    OWNED char *name = text_format("%s%s", demangled.name, suffix);
    uint64_t identity = *suffix || file ? hash_text(file ? file : suffix, demangled.identity) : demangled.identity;
    return symbols_add_function(code->symbols,
                                (struct function){identity + rank, code->index, symbols_add_text(symbols, name),
                                                  symbols_add_text(symbols, demangled.signature),
                                                  symbols_add_text(symbols, file), 0});
}

uint32_t linked_code_function(struct linked_code *code, uint64_t address) {
    const struct symbol *symbol = linked_code_symbol(code, address);
    if (!symbol && code->module->kind == MODULE_ANONYMOUS)
        return symbols_add_named_function(code->symbols, code->index, code->module->path);
    if (!symbol) {
        const struct frame_description *description = find_description(code, address);
        OWNED char *name =
            text_format("%s+0x%" PRIx64, module_name(code->module), description ? description->start : address);
        return symbols_add_named_function(code->symbols, code->index, name);
    }
    uint32_t function = map_get(&code->function_at, symbol->start);
    if (function == NONE) {
        function =
            add_linked_function(code, symbol->name, symbol->plt ? "@plt" : "",
                                has_namesake(code, symbol) ? symbol->file : NULL, rank_among_twins(code, symbol));
        map_put(&code->function_at, symbol->start, function);
    }
    return function;
}

uint32_t linked_code_import(struct linked_code *code, uint64_t slot) {
    const char *import = plt_slot_name(&code->plt, slot);
    return import ? add_linked_function(code, import, "@got", NULL, 0) : NONE;
}

bool linked_code_start(struct linked_code *code, uint64_t address, uint64_t *start) {
    const struct symbol *symbol = linked_code_symbol(code, address);
    const struct frame_description *description = symbol ? NULL : find_description(code, address);
    if (symbol || description)
        *start = symbol ? symbol->start : description->start;
    return symbol || description;
}

/* Only the name NAME.cold says that a piece belongs to NAME. */
static void add_symbol_pieces(struct linked_code *code, const struct symbol *symbol, range_index *pieces) {
    size_t length = strlen(symbol->name) - (text_ends_with(symbol->name, ".cold") ? strlen(".cold") : 0);
    symbol_list relatives = symbol_table_relatives(&code->table, symbol);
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

void linked_code_pieces(struct linked_code *code, uint64_t address, range_index *pieces) {
    const struct symbol *symbol = linked_code_symbol(code, address);
    const struct frame_description *description = symbol ? NULL : find_description(code, address);
    if (symbol)
        add_symbol_pieces(code, symbol, pieces);
    else if (description)
        ARRAY_PUSH(*pieces, {description->start, description->end, 0});
}
