#include "support/sketch.h"

#include "core/base/buffer.h"
#include "support/support.h"

static uint32_t add_frame(struct profile *profile, uint32_t module, const char *text, size_t length, uint32_t caller) {
    OWNED char *name = text_copy_bytes(text, length);
    char *colon = strrchr(name, ':');
    uint32_t line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    if (line)
        *colon = '\0';
    uint32_t file = line ? pool_add(&profile->symbols.texts, "/src/sketch.cpp") : NONE;
    uint32_t function = symbols_add_named_function(&profile->symbols, module, name);
    return symbols_add_frame(&profile->symbols, (struct frame){function, file, line, caller});
}

static size_t name_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && text[length] != ';' && (depth || text[length] != '>'); length++)
        depth += (text[length] == '<') - (text[length] == '>');
    return length;
}

void sketch_sample(struct profile *profile, const char *stack, uint64_t weight, int32_t tid) {
    struct trace *trace = &profile->trace;
    if (!trace->events.count)
        trace_add_event(trace, "cpu-clock", UNIT_NANOSECONDS, 1);
    uint32_t module = trace_add_module(trace, "/bin/sketch", (struct module){.kind = MODULE_FILE});
    uint32_t parent = NONE;
    if (text_starts_with(stack, "[truncated];")) {
        parent = trace_add_stack(trace, NONE, ADDRESS_TRUNCATED);
        stack = strchr(stack, ';') + 1;
    }
    for (uint32_t frame = NONE; *stack; stack += *stack != '\0') {
        size_t length = name_length(stack);
        frame = add_frame(profile, module, stack, length, frame);
        stack += length;
        if (*stack == '>')
            continue;
        struct address place = {.value = 0x1000 + 16 * (uint64_t)frame, .module = module, .exact = !*stack};
        uint32_t address = trace_add_address(trace, place);
        if (symbols_frame_of(&profile->symbols, address) != frame)
            symbols_resolve(&profile->symbols, address, frame);
        parent = trace_add_stack(trace, parent, address);
        frame = NONE;
    }
    OWNED char *name = text_format("thread%d", tid);
    uint32_t track = trace_add_track(trace, (struct track){.thread = trace_add_thread(trace, 1, tid, 0, name)});
    samples_add(&trace->samples, (struct sample){(trace->samples.count + 1) * 1000000, weight, parent, track, 1});
}

void sketch_random(struct profile *profile, uint64_t seed, size_t count) {
    static const char *const names[] = {"main", "a", "b", "c", "d", "e", "f", "t<int>", "t<char>", "std::sort<int*>"};
    while (count--) {
        SCOPED(buffer_free) struct buffer stack = {0};
        if (!random_below(&seed, 10))
            buffer_add_text(&stack, "[truncated];");
        for (uint32_t depth = 1 + random_below(&seed, 7); depth--;) {
            buffer_format(&stack, "%s:%u", names[random_below(&seed, COUNT_OF(names))], 1 + random_below(&seed, 2));
            if (depth)
                buffer_add_text(&stack, random_below(&seed, 3) ? ";" : ">");
        }
        uint64_t weight = 1 + random_below(&seed, 1000);
        sketch_sample(profile, buffer_text(&stack), weight, 1 + (int32_t)random_below(&seed, 3));
    }
}

uint32_t sketch_function(const struct profile *profile, const char *name) {
    for (uint32_t function = 0; function < profile->symbols.functions.count; function++)
        if (text_equal(symbols_function_name(&profile->symbols, function), name))
            return function;
    cr_assert_fail("no function %s", name);
    return NONE;
}
