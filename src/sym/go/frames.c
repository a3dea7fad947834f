#include "sym/go/frames.h"

#include "core/limits.h"

/* A function of an inline chain, and the instruction that has its file and line. */
struct link {
    const char *name;
    uint32_t line;
    uint64_t address;
};

void go_frames_free(struct go_frames *frames) {
    ARRAY_FREE(frames->files);
    ARRAY_FREE(frames->lines);
    ARRAY_FREE(frames->calls);
    frames->decoded = 0;
}

static void decode(const struct go_table *table, const struct go_function *function, enum go_value kind,
                   range_array *ranges) {
    ranges->count = 0;
    for (struct go_values values = go_values_of(table, function, kind); go_values_next(&values);)
        if (values.value >= 0)
            ARRAY_PUSH(*ranges, {values.start, values.end, (uint32_t)values.value});
}

static uint32_t add_frame(struct go_frames *frames, const struct go_function *function, struct link link,
                          uint32_t caller, uint64_t *until) {
    struct symbols *symbols = frames->symbols;
    int32_t number = (int32_t)ranges_find(&frames->files, link.address, until);
    uint32_t file = symbols_add_text(symbols, go_table_file(frames->table, function, number));
    uint32_t line = ranges_find(&frames->lines, link.address, until);
    struct function named = {
        hash_text(link.name, 0), frames->module, symbols_add_text(symbols, link.name), NONE, file, link.line};
    return symbols_add_frame(symbols, (struct frame){symbols_add_function(symbols, named), file,
                                                     line == NONE || file == NONE ? 0 : line, caller});
}

uint32_t go_frames_at(struct go_frames *frames, const struct go_function *function, uint64_t address, uint64_t *until) {
    if (frames->decoded != function->start) {
        decode(frames->table, function, GO_FILE, &frames->files);
        decode(frames->table, function, GO_LINE, &frames->lines);
        decode(frames->table, function, GO_INLINED_CALL, &frames->calls);
        frames->decoded = function->start;
    }
    uint64_t unused = 0;
    *until = LESSER(*until, function->end);
    ARRAY(struct link) chain = {0};
    struct go_inlined_call call;
    for (int32_t index = (int32_t)ranges_find(&frames->calls, address, until);
         chain.count + 1 < LIMIT_INLINE_DEPTH && go_table_inlined_call(frames->table, function, index, &call);) {
        ARRAY_PUSH(chain, {call.name, call.line, address});
        address = call.site;
        int32_t outer = (int32_t)ranges_find(&frames->calls, address, &unused);
        index = outer < index ? outer : -1; /* a caller precedes its callees */
    }
    ARRAY_PUSH(chain, {function->name, function->line, address});
    uint32_t frame = NONE;
    for (size_t at = chain.count; at--;)
        frame = add_frame(frames, function, chain.items[at], frame, at ? &unused : until);
    ARRAY_FREE(chain);
    return frame;
}
