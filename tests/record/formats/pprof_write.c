#include "record/formats/exchange.h"
#include "support/sketch.h"
#include "support/support.h"

#include <inttypes.h>

SCRATCH_SUITE(pprof_write);

Test(pprof_write, any_analysis_reads_back_with_the_same_rows) {
    for (uint64_t seed = 1; seed <= 200; seed++) {
        struct exchanged *file = exchange_random(seed);
        const struct analysis *again = &exchange_round_trip(&pprof_format, &file->analysis)->analysis;
        cr_assert_str_eq(exchange_costs(again), exchange_costs(&file->analysis), "seed %" PRIu64, seed);
        cr_assert_eq(analysis_total(again).samples, analysis_total(&file->analysis).samples);
        if (file->analysis.query.transforms.count)
            continue;
        cr_assert_str_eq(exchange_rows(again), exchange_rows(&file->analysis), "seed %" PRIu64, seed);
        cr_assert_eq(again->tree.truncated.weight, file->analysis.tree.truncated.weight);
    }
}

static const char *rows_under(struct exchanged *file, struct query query) {
    analysis_update(&file->analysis, &query);
    return exchange_rows(&file->analysis);
}

static struct exchanged *through_pprof(struct exchanged *file, struct query query) {
    analysis_update(&file->analysis, &query);
    return exchange_round_trip(&pprof_format, &file->analysis);
}

Test(pprof_write, a_function_with_lines_in_two_files_stays_one) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, "f:3", 1, 1);
    sketch_sample(&file->profile, "f:4", 2, 1);
    ARRAY_LAST(file->profile.symbols.frames).file = pool_add(&file->profile.symbols.texts, "/src/macros.h");
    struct exchanged *again = through_pprof(file, (struct query){0});
    cr_assert_str_eq(exchange_rows(&again->analysis), "f 3/3");
    cr_assert_str_eq(rows_under(again, (struct query){.filter.event = 1, .grouping = GROUP_BY_LINE}),
                     "/src/macros.h:4 2/2, /src/sketch.cpp:3 1/1");
}

Test(pprof_write, collapsed_recursion_keeps_the_sampled_line) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, "f:3;g:5;f:4", 2, 1);
    SCOPED(query_free) struct query query = {0};
    cr_assert(query_add_transform(&query, TRANSFORM_COLLAPSE, SELECT_ALL, NONE, NULL, &file->error));
    cr_assert_str_eq(
        rows_under(through_pprof(file, query), (struct query){.filter.event = 1, .grouping = GROUP_BY_LINE}),
        "/src/sketch.cpp:4 2/2");
}

Test(pprof_write, events_threads_waiting_and_fractions_come_back) {
    struct exchanged *file = exchange_start();
    struct trace *trace = &file->profile.trace;
    sketch_sample(&file->profile, "f", 700, 8);
    uint32_t track =
        trace_add_track(trace, (struct track){0, trace_add_event(trace, "faults", UNIT_COUNT, 100), STATE_OFF_CPU});
    samples_add(&trace->samples, (struct sample){0, 25, trace->samples.tail.items[0].stack, track, 5});
    struct exchanged *again = through_pprof(file, (struct query){.filter.event = 1});
    for (int trip = 0; trip < 2; trip++, again = through_pprof(again, (struct query){.filter.event = 2})) {
        const struct trace *read = &again->profile.trace;
        const struct event *event = &read->events.items[again->analysis.query.filter.event];
        cr_assert(read->events.count == 3 && text_equal(event->name, "faults") && event->divisor == 100);
        cr_assert_str_eq(exchange_rows(&again->analysis), "f 25/25");
        cr_assert_eq(analysis_total(&again->analysis).samples, 5);
        cr_assert(read->threads.items[0].tid == 8 && text_equal(read->threads.items[0].name, "thread8"));
        cr_assert_str_eq(rows_under(again, (struct query){.filter = {.event = 1, .state = CPU_ON}}), "f 700/700");
        cr_assert_str_eq(rows_under(again, (struct query){.filter = {.event = 2, .state = CPU_OFF}}), "f 25/25");
    }
}

Test(pprof_write, go_tool_pprof_finds_our_totals) {
    require_tool("go");
    struct exchanged *file = exchange_start();
    sketch_random(&file->profile, 7, 400);
    analysis_update(&file->analysis, &(struct query){0});
    struct buffer bytes = exchange_write(&pprof_format, &file->analysis);
    write_file("out.pb.gz", bytes.items, bytes.count);
    const char *top = run_ok("go tool pprof -top -unit=ns -nodefraction=0 out.pb.gz");
    ASSERT_MATCHES(top, kept(text_format("of %" PRIu64 "ns total", analysis_total(&file->analysis).weight)));
    for (uint32_t key = BUILT_IN_FUNCTIONS; key < file->analysis.tree.totals.count; key++) {
        const struct key_total *row = &file->analysis.tree.totals.items[key];
        const char *line = strstr(top, kept(text_format("%%  %s\n", keys_label(&file->analysis.tree.keys, key))));
        cr_assert(line, "%s", top);
        while (line[-1] != '\n')
            line--;
        ASSERT_MATCHES(line, kept(text_format("^ *%" PRIu64 "ns +[0-9.]+%% +[0-9.]+%% +%" PRIu64 "ns ",
                                              row->self.weight, row->total.weight)));
    }
    ASSERT_MATCHES(run_ok("go tool pprof -tags out.pb.gz"), "thread2");
}
