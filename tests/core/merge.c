#include "core/merge.h"

#include "core/profile.h"
#include "record/formats/exchange.h"
#include "support/sketch.h"
#include "support/support.h"

static const char *merged_rows(struct exchanged *into, const struct exchanged *from) {
    profile_merge(&into->profile, &from->profile);
    analysis_update(&into->analysis, &(struct query){0});
    return exchange_rows(&into->analysis);
}

Test(merge, two_profiles_are_as_one_with_the_samples_of_both) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct exchanged *first = exchange_start();
        struct exchanged *second = exchange_start();
        struct exchanged *both = exchange_start();
        sketch_random(&first->profile, seed, 100);
        sketch_random(&second->profile, seed + 100, 60);
        sketch_random(&both->profile, seed, 100);
        sketch_random(&both->profile, seed + 100, 60);
        analysis_update(&both->analysis, &(struct query){0});
        cr_assert_str_eq(merged_rows(first, second), exchange_rows(&both->analysis));
        const struct trace *trace = &first->profile.trace;
        cr_assert_eq(trace->modules.count, 2);
        for (size_t at = 1; at < trace->samples.count; at++)
            cr_assert_leq(trace->samples.tail.items[at - 1].time, trace->samples.tail.items[at].time);
    }
}

Test(merge, files_without_addresses_keep_their_frames_counts_and_fractions) {
    struct exchanged *file = exchange_read_folded("a;b 3\n");
    cr_assert_str_eq(merged_rows(file, exchange_read_folded("c;b 0.5\n")), "a 0/30, b 35/35, c 0/5");
    cr_assert_str_eq(merged_rows(file, exchange_read_folded("d 2\n")), "a 0/30, b 35/35, c 0/5, d 20/20");
    cr_assert_eq(file->profile.trace.events.items[0].divisor, 10);
    cr_assert_eq(analysis_total(&file->analysis).samples, 3 + 1 + 2);
}

Test(merge, weights_that_would_overflow_are_kept_apart) {
    struct exchanged *file = exchange_read_folded("a 9000000000000000000\n");
    cr_assert_str_eq(merged_rows(file, exchange_read_folded("b 0.5\n")), "a 9000000000000000000/9000000000000000000");
    ASSERT_MATCHES(file->profile.trace.notices.items[0], "kept apart as weight#2");
    analysis_update(&file->analysis, &(struct query){.filter.event = profile_find_event(&file->profile, "weight#2")});
    cr_assert_str_eq(exchange_rows(&file->analysis), "b 5/5");
}

Test(merge, other_events_stay_other_events) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, "a", 1, 1);
    struct exchanged *other = exchange_read_folded("a 5\n");
    trace_set_metadata(&other->profile.trace, METADATA_DEFAULT_EVENT, "weight");
    cr_assert_str_eq(merged_rows(file, other), "a 1/1");
    cr_assert_eq(profile_default_event(&file->profile), 0);
    cr_assert_eq(file->profile.trace.events.count, 2);
    ASSERT_MATCHES(file->profile.trace.notices.items[0], "Not all files measure weight");
}

static struct exchanged *placed_run(const char *stack, uint64_t bias, const char *call_graph) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, stack, 1, 1);
    trace_add_load_bias(&file->profile.trace, (struct load_bias){0, 1, 0, bias});
    trace_set_metadata(&file->profile.trace, METADATA_CALL_GRAPH, "%s", call_graph);
    file->profile.trace.lost = 2;
    return file;
}

Test(merge, each_run_keeps_its_address_space) {
    struct exchanged *file = placed_run("a", 0x10000000, "dwarf");
    merged_rows(file, placed_run("a", 0x20000000, "fp"));
    cr_assert_str_eq(merged_rows(file, placed_run("other", 0x30000000, "dwarf")), "a 2/2, other 1/1");
    const struct trace *trace = &file->profile.trace;
    for (size_t at = 0; at < 3; at++) {
        const struct sample *sample = &trace->samples.tail.items[at];
        uint64_t recorded;
        cr_assert(trace_recorded_address(trace, trace->tracks.items[sample->track].thread,
                                         trace->stacks.items[sample->stack].address, &recorded));
        cr_assert_eq(recorded >> 28, at + 1);
    }
    cr_assert_eq(trace->samples.tail.items[0].stack, trace->samples.tail.items[1].stack);
    cr_assert_eq(trace->lost, 6);
    cr_assert_str_eq(trace_metadata(trace, METADATA_CALL_GRAPH), "dwarf, fp");
}

static struct exchanged *run_with_code(const char *source_text) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, "f:7;g", 1, 1);
    struct symbols *symbols = &file->profile.symbols;
    struct code code = {.module = 1,
                        .function = sketch_function(&file->profile, "f"),
                        .start = 0x40,
                        .size = 2,
                        .bytes = memory_copy("\x90\xc3", 2)};
    ARRAY_PUSH(code.spans, {0x40, symbols_frame_of(symbols, 1)});
    ARRAY_PUSH(code.targets, {0x80, sketch_function(&file->profile, "g"), 4});
    ARRAY_PUSH(symbols->code, code);
    ARRAY_PUSH(symbols->sources, {.file = pool_add(&symbols->texts, "/src/sketch.cpp"),
                                  .text = text_copy(source_text),
                                  .size = strlen(source_text)});
    ARRAY_PUSH(symbols->statuses, {1, SYMBOLS_DEBUG_INFO, pool_add(&symbols->texts, "/debug/sketch"), NONE});
    return file;
}

Test(merge, code_sources_and_statuses_come_along_once) {
    struct exchanged *file = exchange_read_folded("x;y_[k];z_[k] 1\n");
    merged_rows(file, run_with_code("one"));
    merged_rows(file, run_with_code("two"));
    const struct symbols *symbols = &file->profile.symbols;
    uint32_t module = symbols->functions.items[sketch_function(&file->profile, "f")].module;
    const struct code *code = symbols_code_at(symbols, module, 0x41);
    cr_assert(symbols->code.count == 1 && code && code->bytes[1] == 0xc3);
    const struct frame *frame = &symbols->frames.items[code->spans.items[0].frame];
    cr_assert(frame->function == code->function && frame->line == 7);
    cr_assert_str_eq(symbols_function_name(symbols, code->targets.items[0].function), "g");
    cr_assert_str_eq(symbols_source(symbols, frame->file)->text, "one");
    ASSERT_MATCHES(ARRAY_LAST(file->profile.trace.notices), "different versions of /src/sketch.cpp");
    cr_assert_str_eq(symbols_text(symbols, symbols_module_status(symbols, module).origin), "/debug/sketch");
}
