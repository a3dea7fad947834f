#include "record/formats/exchange.h"
#include "support/sketch.h"
#include "support/support.h"

#include <math.h>

static json_t *export(const struct analysis *analysis) {
    json_t *profile = json_loads((const char *)exchange_write(&firefox_format, analysis).items, 0, NULL);
    cr_assert(profile);
    return kept(profile);
}

static json_t *cell(json_t *thread, const char *table, const char *column, json_t *row) {
    json_t *cells = json_object_get(json_object_get(thread, table), column);
    cr_assert_eq(json_array_size(cells), number_in(json_object_get(thread, table), "length"));
    json_t *value = json_array_get(cells, json_integer_value(row));
    cr_assert(json_is_integer(row) && value, "no such row in %s", table);
    return value;
}

/* Follows the tables as the profiler does, and writes what it finds as folded stacks with weights in nanoseconds. */
static void fold_thread(json_t *thread, struct buffer *folded) {
    json_t *samples = json_object_get(thread, "samples");
    for (size_t at = 0; at < json_array_size(json_object_get(samples, "stack")); at++) {
        json_t *sample = kept(json_integer((json_int_t)at));
        const char *line = "";
        for (json_t *stack = cell(thread, "samples", "stack", sample); !json_is_null(stack);
             stack = cell(thread, "stackTable", "prefix", stack)) {
            json_t *frame = cell(thread, "stackTable", "frame", stack);
            json_t *name = cell(thread, "funcTable", "name", cell(thread, "frameTable", "func", frame));
            line = kept(text_format(
                "%s%s;%s",
                json_string_value(json_array_get(json_object_get(thread, "stringArray"), json_integer_value(name))),
                json_integer_value(cell(thread, "frameTable", "inlineDepth", frame)) ? "_[i]" : "", line));
        }
        buffer_format(folded, "[unknown];%s %.0f\n", line,
                      1e6 * json_number_value(cell(thread, "samples", "weight", sample)));
    }
}

Test(firefox, the_tables_hold_the_costs_of_any_analysis) {
    for (uint64_t seed = 1; seed <= 40; seed++) {
        struct exchanged *file = exchange_random(seed);
        if (!analysis_total(&file->analysis).weight)
            continue;
        json_t *threads = json_object_get(export(&file->analysis), "threads");
        SCOPED(buffer_free) struct buffer folded = {0};
        for (size_t at = 0; at < json_array_size(threads); at++)
            fold_thread(json_array_get(threads, at), &folded);
        cr_assert_str_eq(exchange_costs(&exchange_read_folded(buffer_text(&folded))->analysis),
                         exchange_costs(&file->analysis));
    }
}

Test(firefox, threads_times_lines_and_hosts_are_kept) {
    struct exchanged *file = exchange_start();
    sketch_sample(&file->profile, "main:3", 1000000, 1);
    sketch_sample(&file->profile, "main:4>mix:9", 2000000, 2);
    analysis_update(&file->analysis, &(struct query){0});
    json_t *thread = json_array_get(json_object_get(export(&file->analysis), "threads"), 1);
    cr_assert_str_eq(text_in(thread, "name"), "thread2");
    cr_assert_eq(number_in(thread, "tid"), 2);
    json_t *first = kept(json_integer(0));
    cr_assert_eq(json_number_value(cell(thread, "samples", "time", first)), 1);
    json_t *frame = cell(thread, "stackTable", "frame", cell(thread, "samples", "stack", first));
    cr_assert_eq(json_integer_value(cell(thread, "frameTable", "line", frame)), 9);
    cr_assert_eq(json_integer_value(cell(thread, "frameTable", "inlineDepth", frame)), 1);
    json_t *host = cell(thread, "nativeSymbols", "name", cell(thread, "frameTable", "nativeSymbol", frame));
    cr_assert_str_eq(
        json_string_value(json_array_get(json_object_get(thread, "stringArray"), json_integer_value(host))), "main");
}

Test(firefox, counts_keep_their_shares_and_sum_to_the_samples) {
    json_t *thread = json_array_get(
        json_object_get(export(&exchange_read_folded("a 30000\nb\xff 10000\n")->analysis), "threads"), 0);
    cr_assert_str_eq(text_in(json_object_get(thread, "samples"), "weightType"), "samples");
    cr_assert(fabs(json_number_value(cell(thread, "samples", "weight", kept(json_integer(0)))) - 3) < 1e-9);
}
