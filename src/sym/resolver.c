#include "sym/resolver.h"

#include "core/base/text.h"
#include "sym/demangle.h"
#include "sym/dwarf/debug_info.h"
#include "sym/elf/debug_files.h"
#include "sym/elf/eh_frame.h"
#include "sym/elf/plt.h"
#include "sym/kernel.h"

#include <inttypes.h>

/* What resolver_load makes. */
struct loaded {
    bool done;
    Elf *elf, *extra_elf;
    struct image *embedded;
    struct symbol_table table;
    bool has_all_symbols;
    struct plt plt;
    struct debug_info *debug_info;
    frame_descriptions descriptions;
    bool listed_descriptions;
    struct map function_at; /* by the start of its symbol */
    char *problem;
};

struct resolver {
    struct module module;
    uint32_t index;
    struct symbols *symbols;
    struct binaries *binaries;
    const struct search_paths *paths;
    struct binary binary;
    struct image *separate, *shared;
    const struct image *dwarf; /* the binary, `separate`, or NULL */
    struct build_id shared_id;
    char *refused;
    struct loaded loaded;
};

static void choose_dwarf(struct resolver *resolver, const struct image *image) {
    resolver->dwarf = image && image_has_dwarf(image) ? image : NULL;
    if (resolver->dwarf)
        resolver->shared = debug_file_find_shared(image, resolver->binary.root, resolver->paths, &resolver->shared_id);
}

struct resolver *resolver_create(const struct module *module, uint32_t index, struct binaries *binaries,
                                 struct symbols *symbols) {
    struct resolver *resolver = memory_zeroed(1, sizeof *resolver);
    *resolver = (struct resolver){.module = *module,
                                  .index = index,
                                  .symbols = symbols,
                                  .binaries = binaries,
                                  .paths = binaries_search_paths(binaries)};
    resolver->module.path = text_copy(module->path);
    if (module->kind != MODULE_FILE && module->kind != MODULE_VDSO)
        return resolver;
    resolver->binary = binaries_find(binaries, module->path, &module->build_id, 0);
    if (module->file_offsets && resolver->binary.image)
        resolver->binary = (struct binary){NULL, "the binary was not at hand when the samples were read", ""};
    if (!resolver->binary.image)
        return resolver;
    choose_dwarf(resolver, resolver->binary.image);
    if (!resolver->dwarf) {
        resolver->separate = debug_file_find(&resolver->binary, module->path, resolver->paths, &resolver->refused);
        choose_dwarf(resolver, resolver->separate);
    }
    return resolver;
}

static void unload(struct loaded *loaded) {
    debug_info_free(loaded->debug_info);
    plt_free(&loaded->plt);
    symbol_table_free(&loaded->table);
    elf_end(loaded->elf);
    elf_end(loaded->extra_elf);
    image_free(loaded->embedded);
    ARRAY_FREE(loaded->descriptions);
    map_free(&loaded->function_at);
    free(loaded->problem);
    *loaded = (struct loaded){0};
}

void resolver_free(struct resolver *resolver) {
    if (!resolver)
        return;
    unload(&resolver->loaded);
    image_free(resolver->separate);
    image_free(resolver->shared);
    free(resolver->refused);
    free(resolver->module.path);
    free(resolver);
}

const struct build_id *resolver_lacks(const struct resolver *resolver) {
    const struct image *image = resolver->binary.image;
    if (resolver->dwarf)
        return resolver->shared_id.size && !resolver->shared ? &resolver->shared_id : NULL;
    return image && !image->build_id_is_made ? &image->build_id : NULL;
}

bool resolver_supply(struct resolver *resolver, const char *path) {
    const struct build_id *lacking = resolver_lacks(resolver);
    struct image *image = image_open(path);
    if (!image || !lacking || !image_is_build(image, lacking) || !(resolver->dwarf || image_has_dwarf(image))) {
        image_free(image);
        return false;
    }
    unload(&resolver->loaded);
    if (resolver->dwarf) {
        resolver->shared = image;
    } else {
        image_free(resolver->separate);
        choose_dwarf(resolver, resolver->separate = image);
    }
    return true;
}

static uint64_t hash_image(const struct image *image, uint64_t seed) {
    uint64_t facts[] = {image ? image->size : 0, image ? (uint64_t)image->modified : 0, image ? image->inode : 0};
    return hash_bytes(facts, sizeof facts, seed);
}

uint64_t resolver_fingerprint(const struct resolver *resolver) {
    const struct module *module = &resolver->module;
    uint64_t hash = hash_text(module->path, hash_bytes(module->build_id.bytes, module->build_id.size, module->base));
    return hash_image(resolver->shared, hash_image(resolver->separate, hash_image(resolver->binary.image, hash)));
}

uint64_t resolver_load_size(const struct resolver *resolver) {
    return resolver->dwarf && !resolver->loaded.done ? resolver->dwarf->size : 0;
}

static void load_symbols(struct resolver *resolver) {
    struct loaded *loaded = &resolver->loaded;
    const struct image *image = resolver->binary.image;
    loaded->elf = image_elf(image);
    loaded->has_all_symbols = symbol_table_add_elf(&loaded->table, loaded->elf, image->architecture);
    if (!loaded->has_all_symbols && !resolver->separate)
        loaded->embedded = debug_file_embedded(image);
    const struct image *extra = resolver->separate ? resolver->separate : loaded->embedded;
    if (!loaded->has_all_symbols && extra) {
        loaded->extra_elf = image_elf(extra);
        loaded->has_all_symbols = symbol_table_add_elf(&loaded->table, loaded->extra_elf, image->architecture);
    }
    symbol_table_finish(&loaded->table);
    plt_read(&loaded->plt, loaded->elf, image->architecture, &loaded->table);
}

static char *load_dwarf(struct resolver *resolver) {
    static const char remedy[] = "Build with -g, install its debug package, or set DEBUGINFOD_URLS";
    if (!resolver->dwarf && resolver->refused)
        return text_format("%s is the debug file of another build: its build-id or checksum differs. %s",
                           resolver->refused, remedy);
    if (!resolver->dwarf)
        return resolver->module.kind == MODULE_VDSO
                   ? NULL
                   : text_format("it has no debug information%s. %s",
                                 resolver->loaded.has_all_symbols ? "" : ", and names only what it exports", remedy);
    if (resolver_lacks(resolver))
        return text_format("its debug information needs the dwz file with build-id %s. Install it, or name its folder "
                           "with --debug-dir",
                           build_id_format(&resolver->shared_id).text);
    struct error error;
    struct debug_sources sources = {resolver->binary.image, resolver->dwarf, resolver->shared};
    resolver->loaded.debug_info = debug_info_open(sources, resolver->symbols, resolver->index, &error);
    return resolver->loaded.debug_info ? NULL : text_copy(error.text);
}

void resolver_load(struct resolver *resolver) {
    struct loaded *loaded = &resolver->loaded;
    struct error error;
    if (loaded->done)
        return;
    loaded->done = true;
    if (resolver->module.kind == MODULE_KERNEL) {
        if (!kernel_read_symbols(&resolver->module, resolver->binaries, &loaded->table, &error))
            loaded->problem = text_copy(error.text);
    } else if (resolver->binary.image) {
        load_symbols(resolver);
        loaded->problem = load_dwarf(resolver);
    } else {
        loaded->problem = text_copy(resolver->binary.problem);
    }
}

static const struct symbol *find_symbol(const struct resolver *resolver, uint64_t address) {
    const struct symbol *stub = symbol_table_find(&resolver->loaded.plt.stubs, address);
    return stub ? stub : symbol_table_find(&resolver->loaded.table, address);
}

static const struct frame_description *find_description(struct resolver *resolver, uint64_t address) {
    struct loaded *loaded = &resolver->loaded;
    if (!loaded->listed_descriptions && resolver->binary.image)
        loaded->descriptions = eh_frame_list(resolver->binary.image);
    loaded->listed_descriptions = true;
    return eh_frame_find(&loaded->descriptions, address);
}

/* Whether a local symbol is one of several static functions of a name, rather than a clone of a global one. */
static bool has_namesake(struct resolver *resolver, const struct symbol *symbol) {
    if (!symbol->file)
        return false;
    symbol_list relatives = symbol_table_relatives(&resolver->loaded.table, symbol);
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
static uint32_t rank_among_twins(struct resolver *resolver, const struct symbol *symbol) {
    if (!resolver->binary.image || symbol->plt || symbol->binding != STB_LOCAL || !is_original(symbol))
        return 0;
    symbol_list relatives = symbol_table_relatives(&resolver->loaded.table, symbol);
    uint32_t rank = 0;
    ARRAY_EACH (relative, relatives)
        rank +=
            is_original(*relative) && text_equal((*relative)->file, symbol->file) && (*relative)->start < symbol->start;
    ARRAY_FREE(relatives);
    return rank;
}

static uint32_t add_linked_function(struct resolver *resolver, const char *linkage, const char *suffix,
                                    const char *file, uint32_t rank) {
    struct symbols *symbols = resolver->symbols;
    SCOPED(demangled_free) struct demangled demangled = demangle(linkage);
    OWNED char *name = text_format("%s%s", demangled.name, suffix);
    uint64_t identity = *suffix || file ? hash_text(file ? file : suffix, demangled.identity) : demangled.identity;
    return symbols_add_function(resolver->symbols,
                                (struct function){identity + rank, resolver->index, symbols_add_text(symbols, name),
                                                  symbols_add_text(symbols, demangled.signature),
                                                  symbols_add_text(symbols, file), 0});
}

static uint32_t function_without_dwarf(void *context, uint64_t address) {
    struct resolver *resolver = context;
    const struct symbol *symbol = find_symbol(resolver, address);
    if (!symbol && resolver->module.kind == MODULE_ANONYMOUS)
        return symbols_add_named_function(resolver->symbols, resolver->index, resolver->module.path);
    if (!symbol) {
        const struct frame_description *description = find_description(resolver, address);
        OWNED char *name =
            text_format("%s+0x%" PRIx64, module_name(&resolver->module), description ? description->start : address);
        return symbols_add_named_function(resolver->symbols, resolver->index, name);
    }
    uint32_t function = map_get(&resolver->loaded.function_at, symbol->start);
    if (function == NONE) {
        function = add_linked_function(resolver, symbol->name, symbol->plt ? "@plt" : "",
                                       has_namesake(resolver, symbol) ? symbol->file : NULL,
                                       rank_among_twins(resolver, symbol));
        map_put(&resolver->loaded.function_at, symbol->start, function);
    }
    return function;
}

static struct symbol_fallback fallback_at(struct resolver *resolver, uint64_t address) {
    const struct symbol *symbol = find_symbol(resolver, address);
    return (struct symbol_fallback){symbol ? symbol->name : NULL, function_without_dwarf, resolver};
}

uint32_t resolver_frame(struct resolver *resolver, uint64_t address, uint64_t *until) {
    if (resolver->module.kind == MODULE_UNMAPPED)
        return FUNCTION_UNKNOWN;
    if (!resolver->loaded.debug_info)
        return symbols_add_frame(resolver->symbols,
                                 (struct frame){function_without_dwarf(resolver, address), NONE, 0, NONE});
    struct symbol_fallback fallback = fallback_at(resolver, address);
    return debug_info_frame(resolver->loaded.debug_info, address, &fallback, until ? until : &(uint64_t){0});
}

struct module_status resolver_status(struct resolver *resolver) {
    const struct loaded *loaded = &resolver->loaded;
    struct module_status status = {resolver->index, SYMBOLS_MISSING, NONE, NONE};
    const char *origin = NULL;
    const char *problem = loaded->problem;
    if (loaded->debug_info || (resolver->dwarf && !loaded->done)) {
        problem = loaded->done ? debug_info_problem(loaded->debug_info) : NULL;
        status.level = SYMBOLS_DEBUG_INFO;
        origin = resolver->separate ? resolver->separate->path : resolver->module.path;
    } else if (resolver->module.kind == MODULE_KERNEL && loaded->table.symbols.count) {
        status.level = SYMBOLS_NAMES;
        origin = resolver->paths->kallsyms ? resolver->paths->kallsyms : "/proc/kallsyms";
    } else if (loaded->table.symbols.count) {
        status.level = SYMBOLS_NAMES;
        origin = resolver->separate ? resolver->separate->path : resolver->module.path;
    } else if (resolver->module.kind == MODULE_UNMAPPED) {
        problem = "these addresses lie in no mapping that was recorded";
    } else if (resolver->module.kind == MODULE_ANONYMOUS) {
        problem = "it is generated code, and no perf map or jitdump names it. Ask the runtime for one, as with node "
                  "--perf-basic-prof";
    }
    status.origin = symbols_add_text(resolver->symbols, origin);
    status.problem = symbols_add_text(resolver->symbols, problem);
    return status;
}

const struct image *resolver_image(const struct resolver *resolver) {
    return resolver->binary.image;
}

/* Without DWARF, only the name NAME.cold says that a piece belongs to NAME. */
static void add_symbol_pieces(struct resolver *resolver, const struct symbol *symbol, range_index *pieces) {
    size_t length = strlen(symbol->name) - (text_ends_with(symbol->name, ".cold") ? strlen(".cold") : 0);
    symbol_list relatives = symbol_table_relatives(&resolver->loaded.table, symbol);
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

void resolver_pieces(struct resolver *resolver, uint64_t address, range_index *pieces) {
    const struct symbol *symbol = find_symbol(resolver, address);
    const struct frame_description *description;
    if (resolver->loaded.debug_info && debug_info_pieces(resolver->loaded.debug_info, address, pieces)) {
        ARRAY_EACH (piece, *pieces)
            piece->owner = symbol && symbol->thumb;
    } else if (symbol) {
        add_symbol_pieces(resolver, symbol, pieces);
    } else if ((description = find_description(resolver, address))) {
        ARRAY_PUSH(*pieces, {description->start, description->end, 0});
    }
}

bool resolver_target(struct resolver *resolver, uint64_t address, struct code_target *target) {
    const char *import = plt_slot_name(&resolver->loaded.plt, address);
    if (import) {
        *target = (struct code_target){address, add_linked_function(resolver, import, "@got", NULL, 0), 0};
        return true;
    }
    const struct symbol *symbol = find_symbol(resolver, address);
    const struct frame_description *description = symbol ? NULL : find_description(resolver, address);
    if (!symbol && !description)
        return false;
    struct symbol_fallback fallback = fallback_at(resolver, address);
    uint32_t function = resolver->loaded.debug_info
                            ? debug_info_function(resolver->loaded.debug_info, address, &fallback)
                            : function_without_dwarf(resolver, address);
    *target = (struct code_target){address, function, address - (symbol ? symbol->start : description->start)};
    return true;
}

const uint8_t *resolver_checksum(const struct resolver *resolver, uint32_t file) {
    return resolver->loaded.debug_info ? debug_info_checksum(resolver->loaded.debug_info, file) : NULL;
}
