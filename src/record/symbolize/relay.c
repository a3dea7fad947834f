#include "record/symbolize/relay.h"

#include "core/base/text.h"

void relay_init(struct relay *relay) {
    *relay = (struct relay){.resolutions = ADDRESS_TRUNCATED + 1};
    symbols_init(&relay->received);
}

void relay_free(struct relay *relay) {
    symbols_free(&relay->received);
    ARRAY_FREE(relay->functions);
    ARRAY_FREE(relay->frames);
    ARRAY_FREE(relay->is_recaptured);
}

/* By module: whether this machine has given it a higher level than the stream has. The caller frees it. */
static bool *find_improved(const struct relay *relay, const struct profile *profile) {
    OWNED enum symbol_level *levels = memory_zeroed(profile->trace.modules.count, sizeof *levels);
    bool *improved = memory_zeroed(profile->trace.modules.count, sizeof *improved);
    ARRAY_EACH (status, relay->received.statuses)
        levels[status->module] = GREATER(levels[status->module], status->level);
    ARRAY_EACH (status, profile->symbols.statuses)
        improved[status->module] = status->level > levels[status->module];
    return improved;
}

static void copy_names(struct relay *relay, struct profile *profile) {
    const struct symbols *from = &relay->received;
    struct symbols *to = &profile->symbols;
    for (uint32_t at = (uint32_t)relay->functions.count; at < from->functions.count; at++)
        ARRAY_PUSH(relay->functions, symbols_copy_function(to, from, at, from->functions.items[at].module));
    while (relay->frames.count < from->frames.count) {
        struct frame frame = from->frames.items[relay->frames.count];
        frame.function = relay->functions.items[frame.function];
        frame.file = symbols_copy_text(to, from, frame.file);
        frame.caller = frame.caller == NONE ? NONE : relay->frames.items[frame.caller];
        ARRAY_PUSH(relay->frames, symbols_add_frame(to, frame));
    }
    OWNED bool *improved = find_improved(relay, profile);
    while (relay->resolutions < from->resolutions.count) {
        struct resolution row = from->resolutions.items[relay->resolutions++];
        if (!improved[profile->trace.addresses.items[row.address].module] ||
            symbols_frame_of(to, row.address) == FUNCTION_PENDING)
            symbols_resolve(to, row.address, relay->frames.items[row.frame]);
    }
    while (relay->statuses < from->statuses.count) {
        struct module_status status = from->statuses.items[relay->statuses++];
        status.origin = symbols_copy_text(to, from, status.origin);
        status.problem = symbols_copy_text(to, from, status.problem);
        if (!improved[status.module])
            ARRAY_PUSH(to->statuses, status);
    }
}

static void copy_code(struct relay *relay, struct profile *profile, struct symbolizer *symbolizer) {
    const struct symbols *from = &relay->received;
    struct symbols *to = &profile->symbols;
    while (relay->sources < from->sources.count) {
        struct source source = from->sources.items[relay->sources++];
        source.file = symbols_copy_text(to, from, source.file);
        source.text = source.text ? text_copy_bytes(source.text, source.size) : NULL;
        ARRAY_PUSH(to->sources, source);
    }
    OWNED bool *improved = find_improved(relay, profile);
    for (size_t at = 0; at < from->code.count; at++) {
        const struct code *code = &from->code.items[at];
        if (at == relay->is_recaptured.count) {
            ARRAY_PUSH(relay->is_recaptured, improved[code->module] && symbols_code_at(to, code->module, code->start));
            if (!ARRAY_LAST(relay->is_recaptured))
                ARRAY_PUSH(to->code, code_copy(code, relay->functions.items, relay->frames.items));
        }
        if (improved[code->module] && !relay->is_recaptured.items[at]) {
            relay->is_recaptured.items[at] = true;
            symbolizer_capture_function(symbolizer, code->module, code->start);
        }
    }
}

void relay_update(struct relay *relay, struct profile *profile, struct symbolizer *symbolizer, bool has_ended) {
    copy_names(relay, profile);
    symbolizer_await_names(symbolizer, !has_ended);
    symbolizer_resolve(symbolizer);
    copy_code(relay, profile, symbolizer);
}
