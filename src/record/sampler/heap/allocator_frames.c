#include "record/sampler/heap/allocator_frames.h"

#include "core/base/text.h"
#include "sym/elf/symbol_index.h"

enum {
    /* The library's frames may have the allocator's between them, as where operator new calls malloc. */
    DEEPEST_HOOK = 12,
};

/* Those that may be linked into a program, and so be called before any of the library's. */
static bool is_allocator(const char *name) {
    static const char *const starts[] = {"_Znwm", "_Znam", "reallocarray", "__libc_reallocarray"};
    static const char *const rusts[] = {"__rust_alloc", "__rust_realloc", "__rdl_alloc", "__rdl_realloc"};
    for (size_t at = 0; at < COUNT_OF(starts); at++)
        if (text_starts_with(name, starts[at]))
            return true;
    for (size_t at = 0; strstr(name, "__r") && at < COUNT_OF(rusts); at++)
        if (strstr(name, rusts[at]))
            return !strstr(name, "error_handler");
    return false;
}

static bool is_private_allocator(const char *name) {
    static const char *const names[] = {"malloc", "je_malloc", "_rjem_malloc", "mi_malloc_aligned"};
    for (size_t at = 0; at < COUNT_OF(names); at++)
        if (name[0] == names[at][0] && text_equal(name, names[at]))
            return true;
    return false;
}

static const struct allocator_module *read_module(struct allocator_frames *frames, uint32_t index, bool is_program) {
    struct trace *trace = frames->tracker->trace;
    if (index >= frames->modules.count)
        ARRAY_RESIZE(frames->modules, trace->modules.count, 0);
    struct allocator_module *module = &frames->modules.items[index];
    if (module->is_read)
        return module;
    module->is_read = true;
    const struct image *image = tracker_binary(frames->tracker, index).image;
    if (!image || !image_is_intact(image))
        return module;
    SCOPED(elf_release) Elf *elf = image_elf(image);
    SCOPED(symbol_index_free) struct symbol_index table = {0};
    symbol_index_add_elf(&table, elf, image->architecture);
    bool has_own = elf_find_section(elf, ".go.buildinfo", NULL) != NULL;
    ARRAY_EACH (symbol, table.symbols) {
        if (symbol->sized && is_allocator(symbol->name))
            ARRAY_PUSH(module->code, {symbol->start, symbol->end});
        has_own |= is_private_allocator(symbol->name);
    }
    if (is_program && has_own)
        trace_notice(trace, "%s has an allocator of its own, whose blocks are not in the profile.",
                     module_name(&trace->modules.items[index]));
    return module;
}

void allocator_frames_check_program(struct allocator_frames *frames, uint32_t module) {
    read_module(frames, module, true);
}

static bool is_in_allocator(struct allocator_frames *frames, const struct address *address) {
    const struct allocator_module *module = read_module(frames, address->module, false);
    ARRAY_EACH (code, module->code)
        if (address_lookup_value(address) - code->start < code->end - code->start)
            return true;
    return false;
}

size_t allocator_frames_count(struct allocator_frames *frames, const index_array *addresses) {
    const struct address *rows = frames->tracker->trace->addresses.items;
    uint32_t library = rows[addresses->items[0]].module;
    size_t count = 0;
    for (size_t at = 0; at < LESSER(addresses->count - 1, DEEPEST_HOOK); at++)
        count = rows[addresses->items[at]].module == library ? at + 1 : count;
    while (count < addresses->count - 1 && is_in_allocator(frames, &rows[addresses->items[count]]))
        count++;
    return count;
}

void allocator_frames_free(struct allocator_frames *frames) {
    ARRAY_EACH (module, frames->modules)
        ARRAY_FREE(module->code);
    ARRAY_FREE(frames->modules);
}
