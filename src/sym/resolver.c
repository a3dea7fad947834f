#include "sym/resolver.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "sym/dwarf/debug_info.h"
#include "sym/elf/pointers.h"
#include "sym/elf/symtab.h"
#include "sym/go/frames.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/debug_files.h"

#include <pthread.h>

enum {
    USUAL_KALLSYMS_BYTES = 8 << 20,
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
    char *refusal; /* why a debug file that was met is not used */
    struct go_table *go_table;
    char *go_problem;
    uint64_t kernel_fingerprint;
    bool is_overwritten;

    /* What resolver_load makes. */
    bool is_loaded;
    struct symtab symtab;
    struct debug_info *debug_info;
    struct pointers pointers;
    struct go_frames go; /* it has the table unless the DWARF describes that code */
    char *problem;
};

static void choose_dwarf(struct resolver *resolver, const struct image *image) {
    resolver->dwarf = image && !resolver->paths->skips_dwarf && image_has_dwarf(image) ? image : NULL;
    if (resolver->dwarf)
        resolver->shared = debug_file_find_shared(image, resolver->binary.root, resolver->paths, &resolver->shared_id);
}

static void open_go_table(struct resolver *resolver) {
    struct error error;
    resolver->go_table = go_table_open(resolver->binary.image, &error);
    const char *lack = resolver->go_table ? go_table_problem(resolver->go_table) : NULL;
    if (lack)
        resolver->go_problem = text_format(PROBLEM_OF_INLINES "%s", lack);
    else if (*error.text)
        resolver->go_problem = text_copy(error.text);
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
    resolver->symtab = (struct symtab){&resolver->module, index, symbols};
    if (module->kind == MODULE_KERNEL && !resolver->paths->kallsyms)
        resolver->kernel_fingerprint = kernel_fingerprint(module);
    if (module->kind != MODULE_FILE && module->kind != MODULE_VDSO)
        return resolver;
    resolver->binary = binaries_find(binaries, module->path, &module->build_id, 0);
    if (module->file_offsets && resolver->binary.image)
        resolver->binary = (struct binary){NULL, "the binary was not at hand when the samples were read", ""};
    if (!resolver->binary.image || !resolver_verify(resolver))
        return resolver;
    choose_dwarf(resolver, resolver->binary.image);
    if (!resolver->dwarf) {
        resolver->separate = debug_file_find(&resolver->binary, module->path, resolver->paths, &resolver->refusal);
        choose_dwarf(resolver, resolver->separate);
    }
    open_go_table(resolver);
    resolver_verify(resolver);
    return resolver;
}

static void unload(struct resolver *resolver) {
    symtab_free(&resolver->symtab);
    debug_info_free(resolver->debug_info);
    go_frames_free(&resolver->go);
    pointers_free(&resolver->pointers);
    free(resolver->problem);
    resolver->debug_info = NULL;
    resolver->go.table = NULL;
    resolver->problem = NULL;
    resolver->is_loaded = false;
}

void resolver_free(struct resolver *resolver) {
    if (!resolver)
        return;
    unload(resolver);
    image_free(resolver->separate);
    image_free(resolver->shared);
    go_table_free(resolver->go_table);
    free(resolver->go_problem);
    free(resolver->refusal);
    free(resolver->module.path);
    free(resolver);
}

bool resolver_verify(struct resolver *resolver) {
    if (resolver->is_overwritten)
        return false;
    if ((!resolver->debug_info || debug_info_is_intact(resolver->debug_info)) && image_is_intact(resolver->shared) &&
        image_is_intact(resolver->separate) && image_is_intact(resolver->binary.image))
        return true;
    unload(resolver);
    resolver->binary.image = resolver->dwarf = NULL;
    resolver->is_loaded = resolver->is_overwritten = true;
    resolver->problem =
        text_copy("it, or its debug file, was overwritten while tuiprof was reading it, so addresses met "
                  "after that have no names. Replace such a file with mv or install, not cp");
    return false;
}

const struct build_id *resolver_lacks(const struct resolver *resolver) {
    const struct image *image = resolver->binary.image;
    if (resolver->dwarf)
        return resolver->shared_id.size && !resolver->shared ? &resolver->shared_id : NULL;
    return image && !image->build_id_is_made && !resolver->paths->skips_dwarf ? &image->build_id : NULL;
}

bool resolver_supply(struct resolver *resolver, const char *path) {
    const struct build_id *lacking = resolver_lacks(resolver);
    struct image *image = image_open(path);
    if (!image || !lacking || !image_is_build(image, lacking) || !(resolver->dwarf || image_has_dwarf(image))) {
        image_free(image);
        return false;
    }
    unload(resolver);
    if (resolver->dwarf) {
        resolver->shared = image;
    } else {
        image_free(resolver->separate);
        choose_dwarf(resolver, resolver->separate = image);
    }
    return true;
}

static uint64_t hash_image(const struct image *image, uint64_t seed) {
    uint64_t state[] = {image ? image->size : 0, image ? (uint64_t)image->modified : 0, image ? image->inode : 0};
    return hash_bytes(state, sizeof state, seed);
}

uint64_t resolver_fingerprint(const struct resolver *resolver) {
    const struct module *module = &resolver->module;
    uint64_t hash = hash_text(module->path, hash_bytes(module->build_id.bytes, module->build_id.size, module->base));
    hash += resolver->kernel_fingerprint;
    return hash_image(resolver->shared, hash_image(resolver->separate, hash_image(resolver->binary.image, hash)));
}

uint64_t resolver_load_size(const struct resolver *resolver) {
    if (resolver->is_loaded)
        return 0;
    if (resolver->kernel_fingerprint)
        return USUAL_KALLSYMS_BYTES;
    return resolver->dwarf ? resolver->dwarf->size : resolver->go_table != NULL; /* that is read in place */
}

/* Returns its problem, or NULL. It reads the symtab only if there is no DWARF. */
static char *load_dwarf(struct resolver *resolver, const struct progress *progress, struct error *error) {
    static const char remedy[] = "Build with -g, install its debug package, or set DEBUGINFOD_URLS";
    if (!resolver->dwarf && (resolver->refusal || resolver->symtab.refusal))
        return text_format("%s. %s", resolver->refusal ? resolver->refusal : resolver->symtab.refusal, remedy);
    if (!resolver->dwarf && !resolver->separate && resolver->binary.image->is_from_memory)
        return text_copy("its file is out of reach, so it was read from the process's memory, which names only what it "
                         "exports. Name a folder that holds it, or its debug file, with --debug-dir");
    if (!resolver->dwarf)
        return resolver->module.kind == MODULE_VDSO
                   ? NULL
                   : text_format("it has no debug information%s. %s",
                                 resolver->symtab.has_all_symbols ? "" : ", and names only what it exports", remedy);
    if (resolver_lacks(resolver))
        return text_format("its debug information needs the dwz file with build-id %s. Install it, or name its folder "
                           "with --debug-dir",
                           build_id_format(&resolver->shared_id).text);
    struct debug_sources sources = {resolver->binary.image, resolver->dwarf, resolver->shared};
    resolver->debug_info = debug_info_open(sources, resolver->symbols, resolver->index, progress, error);
    return resolver->debug_info ? NULL : text_copy(error->text);
}

static bool find_go_function(const struct resolver *resolver, uint64_t address, struct go_function *function) {
    return resolver->go.table && go_table_function_at(resolver->go.table, address, function);
}

/* A program's DWARF may be that of its C alone. */
static bool dwarf_describes_go(const struct resolver *resolver) {
    uint32_t count = go_table_count(resolver->go_table);
    range_array pieces = {0};
    struct go_function function;
    for (uint32_t at = 0; resolver->debug_info && !pieces.count && at < count; at += count / 8 + 1)
        if (go_table_function(resolver->go_table, at, &function))
            debug_info_pieces(resolver->debug_info, function.start, &pieces);
    bool is_described = pieces.count;
    ARRAY_FREE(pieces);
    return is_described;
}

static void load_go(struct resolver *resolver) {
    if (resolver->go_table && !dwarf_describes_go(resolver))
        resolver->go = (struct go_frames){resolver->go_table, resolver->symbols, resolver->index};
    if (resolver->dwarf || !(resolver->go_table || resolver->go_problem))
        return;
    OWNED char *without_dwarf = resolver->problem;
    struct go_function entry;
    if (resolver->go_problem)
        resolver->problem = text_format("%s. Build without -ldflags=-w, and do not strip it", resolver->go_problem);
    else if (!find_go_function(resolver, resolver->binary.image->entry, &entry))
        resolver->problem = text_format("apart from its Go code, %s", without_dwarf);
    else
        resolver->problem = NULL;
}

static void *read_symtab(void *context) {
    struct resolver *resolver = context;
    symtab_read(&resolver->symtab, resolver->binary.image, resolver->separate);
    image_is_intact(resolver->separate); /* only this thread knows of its faults */
    image_is_intact(resolver->binary.image);
    return NULL;
}

bool resolver_load(struct resolver *resolver, const struct progress *progress) {
    struct error error = {ERROR_FAILURE};
    if (!resolver_verify(resolver) || resolver->is_loaded)
        return true;
    resolver->is_loaded = true;
    if (resolver->module.kind == MODULE_KERNEL) {
        if (!kernel_read_symbols(&resolver->module, resolver->binaries, progress, &resolver->symtab.table, &error))
            resolver->problem = text_copy(error.text);
    } else if (resolver->binary.image) {
        pthread_t thread;
        bool is_apart = resolver->dwarf && pthread_create(&thread, NULL, read_symtab, resolver) == 0;
        if (!is_apart)
            read_symtab(resolver);
        resolver->pointers.image = resolver->binary.image;
        resolver->problem = load_dwarf(resolver, progress, &error);
        if (is_apart)
            pthread_join(thread, NULL);
        load_go(resolver);
        resolver_verify(resolver);
    } else {
        resolver->problem = text_copy(resolver->binary.problem);
    }
    if (error.kind != ERROR_CANCELLED || resolver->is_overwritten)
        return true;
    unload(resolver);
    return false;
}

bool resolver_is_loaded(const struct resolver *resolver) {
    return resolver->is_loaded;
}

static uint32_t function_without_dwarf(void *symtab, uint64_t address) {
    return symtab_function(symtab, address);
}

static struct symbol_fallback fallback_at(struct resolver *resolver, uint64_t address) {
    const struct symbol *symbol = symtab_symbol(&resolver->symtab, address);
    return (struct symbol_fallback){symbol ? symbol->name : NULL, function_without_dwarf, &resolver->symtab,
                                    symbol && symbol->has_alias};
}

bool resolver_prepare(struct resolver *resolver, const uint64_t *addresses, size_t count,
                      const struct progress *progress) {
    return !resolver->debug_info || debug_info_prepare(resolver->debug_info, addresses, count, progress);
}

uint32_t resolver_frame(struct resolver *resolver, uint64_t address, uint64_t *until) {
    if (resolver->module.kind == MODULE_UNMAPPED)
        return FUNCTION_UNKNOWN;
    uint64_t unused = 0;
    until = until ? until : &unused;
    struct go_function go;
    if (find_go_function(resolver, address, &go))
        return go_frames_at(&resolver->go, &go, address, until);
    if (!resolver->debug_info)
        return symbols_add_frame(resolver->symbols,
                                 (struct frame){symtab_function(&resolver->symtab, address), NONE, 0, NONE});
    struct symbol_fallback fallback = fallback_at(resolver, address);
    return debug_info_frame(resolver->debug_info, address, &fallback, until);
}

bool resolver_is_lasting(const struct resolver *resolver, uint64_t address) {
    const struct symbol *symbol = symtab_symbol(&resolver->symtab, address);
    return resolver->module.kind != MODULE_KERNEL || (symbol && !symbol->is_transient);
}

struct module_status resolver_status(struct resolver *resolver) {
    struct module_status status = {resolver->index, SYMBOLS_MISSING, NONE, NONE};
    const char *origin = NULL;
    const char *problem = resolver->problem;
    if (resolver->debug_info || (resolver->dwarf && !resolver->is_loaded)) {
        problem = resolver->is_loaded ? debug_info_problem(resolver->debug_info) : NULL;
        status.level = SYMBOLS_DEBUG_INFO;
        origin = resolver->separate ? resolver->separate->path : resolver->module.path;
    } else if (resolver->go.table) {
        status.level = SYMBOLS_DEBUG_INFO;
        origin = resolver->module.path;
    } else if (resolver->module.kind == MODULE_KERNEL &&
               (resolver->is_loaded ? resolver->symtab.table.symbols.count : resolver->kernel_fingerprint)) {
        status.level = SYMBOLS_NAMES;
        origin = resolver->paths->kallsyms ? resolver->paths->kallsyms : "/proc/kallsyms";
    } else if (resolver->symtab.table.symbols.count) {
        status.level = SYMBOLS_NAMES;
        origin = resolver->separate ? resolver->separate->path : resolver->module.path;
    } else if (resolver->module.kind == MODULE_UNMAPPED) {
        problem = "these addresses lie in no mapping that was recorded";
    } else if (resolver->module.kind == MODULE_ANONYMOUS) {
        problem = "it is generated code, and no perf map or jitdump names it. Ask the runtime for one";
    }
    if (resolver->binary.image && resolver->binary.image->lacks_code) {
        origin = resolver->separate ? origin : resolver->binary.image->path;
        problem = problem ? problem
                          : "only its debug file is at hand, which has no instructions or .eh_frame. Name a folder "
                            "that holds the binary with --symfs or --debug-dir";
    }
    status.origin = symbols_add_text(resolver->symbols, origin);
    status.problem = symbols_add_text(resolver->symbols, problem);
    return status;
}

const struct image *resolver_image(const struct resolver *resolver) {
    return resolver->binary.image;
}

void resolver_pieces(struct resolver *resolver, uint64_t address, range_array *pieces) {
    struct go_function go;
    if (find_go_function(resolver, address, &go)) {
        ARRAY_PUSH(*pieces, {go.start, go.end, 0});
        return;
    }
    if (!resolver->debug_info || !debug_info_pieces(resolver->debug_info, address, pieces)) {
        symtab_pieces(&resolver->symtab, address, pieces);
        return;
    }
    const struct symbol *symbol = symtab_symbol(&resolver->symtab, address);
    ARRAY_EACH (piece, *pieces)
        piece->owner = symbol && symbol->thumb;
}

bool resolver_target(struct resolver *resolver, uint64_t address, struct code_target *target) {
    struct go_function go;
    if (find_go_function(resolver, address, &go)) {
        uint32_t frame = symbols_physical_frame(resolver->symbols, resolver_frame(resolver, go.start, NULL));
        *target = (struct code_target){address, resolver->symbols->frames.items[frame].function, address - go.start};
        return true;
    }
    uint64_t start;
    if (!symtab_start(&resolver->symtab, address, &start))
        return false;
    struct symbol_fallback fallback = fallback_at(resolver, address);
    target->function = resolver->debug_info ? debug_info_function(resolver->debug_info, address, &fallback)
                                            : symtab_function(&resolver->symtab, address);
    target->address = address;
    target->offset = address - start;
    return true;
}

uint32_t resolver_slot(struct resolver *resolver, uint64_t slot) {
    if (!resolver->pointers.image || !pointers_is_in_got(&resolver->pointers, slot))
        return NONE;
    uint32_t import = symtab_import(&resolver->symtab, slot);
    if (import != NONE)
        return import;
    uint64_t address = pointers_read(&resolver->pointers, slot);
    struct code_target target;
    return address && resolver_target(resolver, address, &target) && !target.offset ? target.function : NONE;
}

const uint8_t *resolver_checksum(const struct resolver *resolver, uint32_t file) {
    return resolver->debug_info ? debug_info_checksum(resolver->debug_info, file) : NULL;
}

bool resolver_unit(struct resolver *resolver, uint64_t address, struct unit_description *description) {
    if (!resolver->debug_info || !debug_info_unit(resolver->debug_info, address, description))
        return false;
    const struct symbol *symbol = symtab_symbol(&resolver->symtab, address);
    description->symbol = symbol ? symbol->name : NULL;
    return true;
}

const struct symbol *resolver_symbol(const struct resolver *resolver, uint64_t address) {
    return symtab_symbol(&resolver->symtab, address);
}
