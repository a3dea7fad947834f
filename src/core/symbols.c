#include "core/symbols.h"

#include "core/limits.h"
#include "core/trace.h"

void symbols_init(struct symbols *symbols) {
    static const char *const names[BUILT_IN_FUNCTIONS] = {"[truncated]", "[unknown]", "[resolving]", "[hidden]"};
    *symbols = (struct symbols){0};
    for (size_t at = 0; at < COUNT_OF(names); at++)
        symbols_add_frame(symbols, (struct frame){symbols_add_named_function(symbols, NONE, names[at]), NONE, 0, NONE});
    symbols_resolve(symbols, ADDRESS_TRUNCATED, FUNCTION_TRUNCATED);
}

struct code code_copy(const struct code *code, const uint32_t *functions, const uint32_t *frames) {
    struct code copy = *code;
    copy.function = functions[code->function];
    copy.bytes = memory_copy(code->bytes, code->size);
    memset(&copy.spans, 0, sizeof copy.spans);
    memset(&copy.targets, 0, sizeof copy.targets);
    ARRAY_EACH (span, code->spans)
        ARRAY_PUSH(copy.spans, {span->address, frames[span->frame]});
    ARRAY_EACH (target, code->targets)
        ARRAY_PUSH(copy.targets,
                   {target->address, target->function == NONE ? NONE : functions[target->function], target->offset});
    return copy;
}

void code_free(struct code *code) {
    free(code->bytes);
    ARRAY_FREE(code->spans);
    ARRAY_FREE(code->targets);
}

void symbols_free(struct symbols *symbols) {
    ARRAY_EACH (code, symbols->code)
        code_free(code);
    ARRAY_EACH (source, symbols->sources)
        free(source->text);
    pool_free(&symbols->texts);
    ARRAY_FREE(symbols->functions);
    ARRAY_FREE(symbols->frames);
    ARRAY_FREE(symbols->resolutions);
    ARRAY_FREE(symbols->statuses);
    ARRAY_FREE(symbols->code);
    ARRAY_FREE(symbols->sources);
    ARRAY_FREE(symbols->frame_of_address);
    intern_free(&symbols->function_table);
    intern_free(&symbols->frame_table);
}

uint32_t symbols_add_text(struct symbols *symbols, const char *text) {
    return text ? pool_add_bytes(&symbols->texts, text, LIMIT_NAME_BYTES) : NONE;
}

static uint32_t find_function(const struct symbols *symbols, uint32_t module, uint64_t identity) {
    uint32_t hash = hash_pair(identity, module);
    INTERN_EACH (id, &symbols->function_table, hash)
        if (symbols->functions.items[id].identity == identity && symbols->functions.items[id].module == module)
            return id;
    return NONE;
}

uint32_t symbols_add_function(struct symbols *symbols, struct function function) {
    uint32_t id = find_function(symbols, function.module, function.identity);
    if (id == NONE) {
        id = ARRAY_PUSH(symbols->functions, function);
        intern_add(&symbols->function_table, hash_pair(function.identity, function.module), id);
    }
    return id;
}

uint32_t symbols_add_named_function(struct symbols *symbols, uint32_t module, const char *name) {
    struct function function = {hash_text(name, 0), module, symbols_add_text(symbols, name), NONE, NONE, 0};
    return symbols_add_function(symbols, function);
}

uint32_t symbols_add_frame(struct symbols *symbols, struct frame frame) {
    uint32_t hash = hash_pair(key_pair(frame.function, frame.caller), key_pair(frame.file, frame.line));
    INTERN_EACH (id, &symbols->frame_table, hash)
        if (memcmp(&symbols->frames.items[id], &frame, sizeof frame) == 0)
            return id;
    uint32_t id = ARRAY_PUSH(symbols->frames, frame);
    intern_add(&symbols->frame_table, hash, id);
    return id;
}

uint32_t symbols_copy_text(struct symbols *to, const struct symbols *from, uint32_t text) {
    return symbols_add_text(to, symbols_text(from, text));
}

uint32_t symbols_copy_function(struct symbols *to, const struct symbols *from, uint32_t function, uint32_t module) {
    struct function copy = from->functions.items[function];
    uint32_t known = find_function(to, module, copy.identity);
    if (known != NONE)
        return known;
    copy.module = module;
    copy.name = symbols_copy_text(to, from, copy.name);
    copy.signature = symbols_copy_text(to, from, copy.signature);
    copy.file = symbols_copy_text(to, from, copy.file);
    return symbols_add_function(to, copy);
}

void symbols_resolve(struct symbols *symbols, uint32_t address, uint32_t frame) {
    if (address >= symbols->frame_of_address.count)
        ARRAY_RESIZE(symbols->frame_of_address, (size_t)address + 1, 0xff);
    symbols->frame_of_address.items[address] = frame;
    ARRAY_PUSH(symbols->resolutions, {address, frame});
}

uint32_t *symbols_function_files(const struct symbols *symbols) {
    uint32_t *files = memory_allocate(symbols->functions.count, sizeof *files);
    for (size_t function = 0; function < symbols->functions.count; function++)
        files[function] = symbols->functions.items[function].file;
    ARRAY_EACH (frame, symbols->frames)
        if (files[frame->function] == NONE)
            files[frame->function] = frame->file;
    return files;
}

uint32_t symbols_physical_frame(const struct symbols *symbols, uint32_t frame) {
    while (symbols->frames.items[frame].caller != NONE)
        frame = symbols->frames.items[frame].caller;
    return frame;
}

struct module_status symbols_module_status(const struct symbols *symbols, uint32_t module) {
    for (size_t at = symbols->statuses.count; at--;)
        if (symbols->statuses.items[at].module == module)
            return symbols->statuses.items[at];
    return (struct module_status){module, SYMBOLS_UNTRIED, NONE, NONE};
}

const struct code *symbols_code_at(const struct symbols *symbols, uint32_t module, uint64_t address) {
    for (size_t at = symbols->code.count; at--;) {
        const struct code *code = &symbols->code.items[at];
        if (code->module == module && address - code->start < code->size)
            return code;
    }
    return NULL;
}

const struct source *symbols_source(const struct symbols *symbols, uint32_t file) {
    for (size_t at = symbols->sources.count; at--;)
        if (symbols->sources.items[at].file == file)
            return &symbols->sources.items[at];
    return NULL;
}
