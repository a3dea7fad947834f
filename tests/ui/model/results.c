/* Results, against the analysis that they come from. */
#include "record/formats/save.h"
#include "support/sketch.h"
#include "support/support.h"
#include "ui/model/model.h"
#include "ui/tui/views/activity.h"

#include <math.h>
#include <stdatomic.h>

SCRATCH_SUITE(results);

static struct model *load(const struct profile *profile) {
    struct error error;
    struct model *model = model_create();
    cr_assert(save_profile(profile, "sketch.tuiprof", &error), "%s", error.text);
    char path[] = "sketch.tuiprof";
    cr_assert(model_load(model, &(char *){path}, 1, &(struct load_options){0}, &error), "%s", error.text);
    return model;
}

static const struct result *summarize(struct model *model, struct query query) {
    return model_answer(model, &(struct request){REQUEST_SUMMARY, .update = {&query}});
}

static const struct result *unfold_all(struct model *model, enum tree_shape shape, size_t event_columns) {
    struct tree_request tree = {TREE_UNFOLD_ALL, shape, ORDER_BY_CHILDREN, .height = 1 << 20,
                                .event_columns = event_columns};
    return model_answer(model, &(struct request){REQUEST_TREE, .tree = tree});
}

static char *print_rows(const struct result *result) {
    struct buffer text = {0};
    ARRAY_EACH (row, result->rows)
        buffer_format(&text, "%u %s %s %lu %s\n", row->depth, row->label, row->module ? row->module : "",
                      row->total.weight, row->call && row->call->place.path ? row->call->place.path : "");
    return buffer_take_text(&text);
}

Test(results, a_result_outlives_later_queries_and_the_samples) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    sketch_random(&profile, 1, 200);
    struct model *model = load(&profile);
    const struct result *trees[12];
    char *printed[COUNT_OF(trees)];
    for (size_t at = 0; at < COUNT_OF(trees); at++) {
        SCOPED(result_free)
        const struct result *summary = summarize(model, (struct query){.grouping = at % 4, .templates = at / 4});
        trees[at] = unfold_all(model, at % 3, 0);
        printed[at] = print_rows(trees[at]);
        cr_assert_gt(trees[at]->rows.count, 0);
    }
    model_clear_samples(model);
    SCOPED(result_free) const struct result *empty = summarize(model, (struct query){0});
    cr_assert_eq(empty->summary.total.samples, 0);
    for (size_t at = 0; at < COUNT_OF(trees); at++) {
        OWNED char *again = print_rows(trees[at]);
        cr_assert_str_eq(again, printed[at]);
        free(printed[at]);
        result_free(&trees[at]);
    }
    model_free(model);
}

Test(results, an_event_column_has_the_same_rows_of_the_other_event) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    sketch_random(&profile, 2, 200);
    struct trace *trace = &profile.trace;
    uint32_t track = trace_add_track(trace, (struct track){0, trace_add_event(trace, "tripled", UNIT_COUNT, 1)});
    for (size_t at = 0, count = trace->samples.count; at < count; at++) {
        struct sample sample = trace->samples.tail.items[at];
        samples_add(&trace->samples, (struct sample){sample.time, 3 * sample.weight, sample.stack, track, 1});
    }
    struct model *model = load(&profile);
    for (size_t at = 0; at < 36; at++) {
        SCOPED(result_free)
        const struct result *summary = summarize(model, (struct query){.grouping = at % 4, .templates = at / 4 % 3});
        SCOPED(result_free) const struct result *tree = unfold_all(model, at / 12, 1);
        cr_assert_eq(tree->tree.events[0].total.weight, 3 * summary->summary.total.weight);
        ARRAY_EACH (row, tree->rows)
            cr_assert_eq(row->tree.events[0].weight, 3 * row->total.weight, "%s", row->label);
    }
    model_free(model);
}

Test(results, a_threads_columns_add_up_to_its_cost) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    sketch_random(&profile, 3, 200);
    struct model *model = load(&profile);
    SCOPED(result_free) const struct result *summary = summarize(model, (struct query){0});
    SCOPED(result_free) const struct result *threads = model_answer(model, &(struct request){REQUEST_THREADS});
    cr_assert_eq(threads->threads.total.weight, summary->summary.total.weight);
    cr_assert_eq(threads->threads.rows.count, 3);
    ARRAY_EACH (thread, threads->threads.rows) {
        double columns[37] = {0};
        activity_add_thread(&threads->threads, thread, columns, COUNT_OF(columns));
        double drawn = 0;
        for (size_t at = 0; at < COUNT_OF(columns); at++)
            drawn += columns[at];
        cr_assert(fabs(drawn - (double)thread->cost.weight) < 0.01);
    }
    model_free(model);
}

static bool count_down(void *context, const char *doing, uint64_t done, uint64_t total) {
    (void)doing, (void)done, (void)total;
    return atomic_fetch_sub((atomic_int *)context, 1) > 0;
}

Test(results, a_query_that_is_cancelled_at_any_point_leaves_no_trace) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    sketch_random(&profile, 2, 200);
    struct model *model = load(&profile);
    SCOPED(result_free) const struct result *summary = summarize(model, (struct query){0});
    SCOPED(result_free) const struct result *first = unfold_all(model, SHAPE_TOP_DOWN, 0);
    const char *expected = kept(print_rows(first));
    struct query other = {.filter.tids = {&(uint32_t){1}, 1}, .no_inlines = true, .templates = TEMPLATES_MERGE};
    int reports = 0;
    for (const struct result *answer = NULL; !answer; reports++) {
        atomic_int left = reports;
        answer = model_answer(model, &(struct request){REQUEST_SUMMARY, {count_down, &left}, .update = {&other}});
        SCOPED(result_free) const struct result *answered = answer;
        result_replace(&summary, summarize(model, (struct query){0}));
        SCOPED(result_free) const struct result *again = unfold_all(model, SHAPE_TOP_DOWN, 0);
        cr_assert_str_eq(kept(print_rows(again)), expected);
        cr_assert_str_eq(kept(print_rows(first)), expected);
    }
    cr_assert_gt(reports, 1);
    model_free(model);
}

Test(results, a_long_wait_fills_the_time_before_it) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    for (int at = 0; at < 100; at++)
        sketch_sample(&profile, "main;work", 1000000, 1);
    sketch_sample(&profile, "main;wait", 50000000, 2);
    struct model *model = load(&profile);
    SCOPED(result_free) const struct result *summary = summarize(model, (struct query){0});
    double columns[10] = {0};
    activity_add_thread(&summary->summary.chosen, summary->summary.chosen.rows.items, columns, COUNT_OF(columns));
    for (size_t at = 0; at < COUNT_OF(columns); at++)
        cr_assert(fabs(columns[at] / 1e7 - (at < 5 ? 1 : 2)) < 0.15, "column %zu has %f", at, columns[at]);
    model_free(model);
}
