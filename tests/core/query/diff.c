#include "core/query/tree_model.h"
#include "record/formats/exchange.h"
#include "support/sketch.h"
#include "support/support.h"

#include <inttypes.h>
#include <math.h>

static struct profile before, after, joined;
static struct diff diff;
static struct query query;
static struct error error;

static void set_up(void) {
    profile_init(&before);
    profile_init(&after);
    profile_init(&joined);
    diff_init(&diff, &joined);
}

static void tear_down(void) {
    query_free(&query);
    diff_free(&diff);
    profile_free(&joined);
    profile_free(&after);
    profile_free(&before);
}

TestSuite(diff, .init = set_up, .fini = tear_down);

static void compare(void) {
    cr_assert(diff_join(&joined, &before, &after, &error), "%s", error.text);
    diff_update(&diff, &query, (struct progress){0});
}

static uint32_t child_named(struct tree_model *tree, uint32_t parent, const char *name) {
    struct branch opened = tree_model_open(tree, parent);
    uint32_t child = opened.first_child;
    uint32_t end = child + opened.child_count;
    while (child < end && tree_model_row(tree, child).key != sketch_function(&joined, name))
        child++;
    cr_assert(child < end, "no row %s", name);
    return child;
}

/* The children of the row at a path of labels parted by '/', in order, as "LABEL SELF>SELF TOTAL>TOTAL". */
static const char *rows_at(enum tree_shape shape, const char *path) {
    SCOPED(tree_model_free) struct tree_model tree;
    tree_model_init(&tree, NULL, &diff, shape, ORDER_BY_SELF, DIFF_ABSOLUTE);
    uint32_t parent = ROOT_ROW;
    char *rest = kept(text_copy(path));
    for (const char *name; *path && (name = strsep(&rest, "/"));)
        parent = child_named(&tree, parent, name);
    struct branch opened = tree_model_open(&tree, parent);
    struct buffer text = {0};
    for (uint32_t at = 0; at < opened.child_count; at++) {
        uint32_t index = opened.first_child + at;
        const struct row_change *row = &tree.diff_rows.items[index].change;
        buffer_format(&text, "%s%s %" PRIu64 ">%" PRIu64 " %" PRIu64 ">%" PRIu64, at ? ", " : "",
                      tree_model_label(&tree, index), row->self[0].weight, row->self[1].weight, row->total[0].weight,
                      row->total[1].weight);
    }
    return kept(buffer_take_text(&text));
}

/* Adds a sample in a function whose identity follows its place, as a static one's does. */
static void sample_in(struct profile *profile, const char *path, const char *name, const char *signature,
                      const char *file, uint32_t line, uint64_t weight) {
    struct trace *trace = &profile->trace;
    struct symbols *symbols = &profile->symbols;
    if (!trace->events.count)
        trace_add_event(trace, "cycles", UNIT_COUNT, 1);
    uint32_t module = trace_add_module(trace, path, (struct module){.kind = MODULE_FILE});
    struct function function = {
        hash_text(kept(text_format("%s%s%s%u", name, signature ? signature : "", file ? file : "", line)), 0),
        module,
        pool_add(&symbols->texts, name),
        pool_add(&symbols->texts, signature),
        pool_add(&symbols->texts, file),
        line};
    uint32_t frame = symbols_add_frame(symbols, (struct frame){symbols_add_function(symbols, function), NONE, 0, NONE});
    uint32_t address = trace_add_address(trace, (struct address){frame, module, 0, true});
    symbols_resolve(symbols, address, frame);
    uint32_t track = trace_add_track(trace, (struct track){.thread = trace_add_thread(trace, 1, 1, 0, "t")});
    samples_add(&trace->samples, (struct sample){0, weight, trace_add_stack(trace, NONE, address), track, 1});
}

static void expect_sides(const char *first, const char *second) {
    compare();
    cr_assert_str_eq(exchange_rows(&diff.sides[DIFF_BEFORE]), first);
    cr_assert_str_eq(exchange_rows(&diff.sides[DIFF_AFTER]), second);
}

Test(diff, an_untouched_function_does_not_grow_and_inlining_does_not_matter) {
    sketch_sample(&before, "main;same", 10, 1);
    sketch_sample(&before, "main;work", 30, 1);
    sketch_sample(&before, "main;gone", 2, 1);
    sketch_sample(&after, "main;same", 10, 1);
    sketch_sample(&after, "main>work", 5, 1);
    sketch_sample(&after, "main>work;new", 3, 1);
    compare();
    cr_assert_str_eq(rows_at(SHAPE_CALLERS, ""),
                     "work 30>5 30>8, new 0>3 0>3, gone 2>0 2>0, main 0>0 42>18, same 10>10 10>10");
    cr_assert_str_eq(rows_at(SHAPE_TOP_DOWN, "main"), "work 30>5 30>8, gone 2>0 2>0, same 10>10 10>10");
    cr_assert_str_eq(rows_at(SHAPE_TOP_DOWN, "main/work"), "new 0>3 0>3");
}

Test(diff, a_caller_path_with_self_cost_on_one_side_keeps_its_total_on_the_other) {
    sketch_sample(&before, "a;f", 4, 1);
    sketch_sample(&before, "b;f;g", 6, 1);
    sketch_sample(&after, "b;f", 7, 1);
    compare();
    cr_assert_str_eq(rows_at(SHAPE_CALLERS, "f"), "b 0>7 6>7, a 4>0 4>0");
}

Test(diff, transforms_and_merged_templates_apply_to_both_sides) {
    sketch_sample(&before, "main;t<int>;noise", 4, 1);
    sketch_sample(&after, "main;t<char>;noise", 6, 1);
    cr_assert(query_add_transform(&query, TRANSFORM_MERGE, SELECT_PATTERN, NONE, "noise", &error));
    query.templates = TEMPLATES_MERGE;
    compare();
    cr_assert_str_eq(rows_at(SHAPE_CALLERS, ""), "t<…> 4>6 4>6, main 0>0 4>6");
    cr_assert_str_eq(rows_at(SHAPE_CALLERS, "t<char>"), "t<char> 0>6 0>6, t<int> 4>0 4>0");
}

Test(diff, static_namesakes_follow_their_files_when_lines_folders_and_the_program_move) {
    sample_in(&before, "/old", "helper", "()", "/v1/a/util.c", 10, 1);
    sample_in(&before, "/old", "helper", "()", "/v1/b/util.c", 20, 2);
    sample_in(&after, "/new", "helper", "()", "/v2/b/util.c", 10, 4);
    sample_in(&after, "/new", "helper", "()", "/v2/a/util.c", 20, 3);
    expect_sides("helper (util.c:10) 2/2, helper (util.c:20) 1/1", "helper (util.c:10) 4/4, helper (util.c:20) 3/3");
}

Test(diff, namesakes_that_were_sampled_on_one_side_each_stay_apart) {
    sample_in(&before, "/app", "f", "(int)", "/a.c", 1, 1);
    sample_in(&after, "/app", "f", "(double)", "/a.c", 1, 2);
    sample_in(&before, "/app", "helper", "()", "/a.c", 5, 3);
    sample_in(&after, "/app", "helper", "()", "/b.c", 5, 4);
    expect_sides("f(int) 1/1, helper (a.c:5) 3/3", "f(double) 2/2, helper (b.c:5) 4/4");
}

Test(diff, lambdas_keep_their_order_when_one_moves_onto_the_line_of_another) {
    sample_in(&before, "/app", "lambda", "()", "/a.c", 10, 1);
    sample_in(&before, "/app", "lambda", "()", "/a.c", 12, 2);
    sample_in(&after, "/app", "lambda", "()", "/a.c", 12, 3);
    sample_in(&after, "/app", "lambda", "()", "/a.c", 14, 4);
    expect_sides("lambda (a.c:12) 1/1, lambda (a.c:14) 2/2", "lambda (a.c:12) 3/3, lambda (a.c:14) 4/4");
}

Test(diff, a_lone_lambda_moves_with_the_function_above_it) {
    sample_in(&before, "/app", "main", "()", "/a.c", 8, 9);
    sample_in(&before, "/app", "lambda", "()", "/a.c", 10, 1);
    sample_in(&after, "/app", "main", "()", "/a.c", 12, 9);
    sample_in(&after, "/app", "lambda", "()", "/a.c", 10, 3);
    sample_in(&after, "/app", "lambda", "()", "/a.c", 14, 4);
    expect_sides("lambda (a.c:14) 1/1, main 9/9", "lambda (a.c:10) 3/3, lambda (a.c:14) 4/4, main 9/9");
}

Test(diff, instantiations_follow_their_lambdas) {
    sample_in(&before, "/app", "main", NULL, "/a.c", 8, 9);
    sample_in(&before, "/app", "sort", " [lambda at a.c:10]", "/algo.h", 99, 1);
    sample_in(&after, "/app", "main", NULL, "/a.c", 12, 9);
    sample_in(&after, "/app", "sort", " [lambda at a.c:10]", "/algo.h", 99, 3);
    sample_in(&after, "/app", "sort", " [lambda at a.c:14]", "/algo.h", 99, 4);
    expect_sides("main 9/9, sort [lambda at a.c:14] 1/1",
                 "main 9/9, sort [lambda at a.c:10] 3/3, sort [lambda at a.c:14] 4/4");
}

Test(diff, namesakes_in_two_libraries_stay_apart) {
    sample_in(&before, "/liba.so", "init", NULL, NULL, 0, 1);
    sample_in(&before, "/libb.so", "b", NULL, NULL, 0, 5);
    sample_in(&after, "/liba.so", "a", NULL, NULL, 0, 7);
    sample_in(&after, "/libb.so", "init", NULL, NULL, 0, 2);
    compare();
    cr_assert_str_eq(rows_at(SHAPE_CALLERS, ""), "a 0>7 0>7, b 5>0 5>0, init 0>2 0>2, init 1>0 1>0");
}

Test(diff, overloads_match_their_own_export) {
    sample_in(&after, "/app", "f", "(int)", "/a.c", 1, 1);
    sample_in(&after, "/app", "f", "(double)", "/a.c", 2, 2);
    SCOPED(analysis_free) struct analysis analysis;
    analysis_init(&analysis, &after);
    analysis_update(&analysis, &query);
    cr_assert(diff_join(&joined, &exchange_round_trip(&pprof_format, &analysis)->profile, &after, &error));
    diff_update(&diff, &query, (struct progress){0});
    cr_assert_str_eq(rows_at(SHAPE_CALLERS, ""), "f(double) 2>2 2>2, f(int) 1>1 1>1");
}

Test(diff, a_renamed_program_is_one_module) {
    sample_in(&before, "/old", "main", NULL, NULL, 0, 1);
    sample_in(&before, "/old", "gone", NULL, NULL, 0, 2);
    sample_in(&after, "/new", "main", NULL, NULL, 0, 4);
    query.grouping = GROUP_BY_MODULE;
    expect_sides("new 3/3", "new 4/4");
}

Test(diff, events_of_different_kinds_are_refused) {
    sample_in(&before, "/app", "main", NULL, NULL, 0, 1);
    sketch_sample(&after, "main", 1, 1);
    cr_assert(!diff_join(&joined, &before, &after, &error));
    ASSERT_MATCHES(error.text, "measures cycles and the second cpu-clock");
}

Test(diff, fractional_weights_share_a_divisor) {
    cr_assert(
        diff_join(&joined, &exchange_read_folded("a 2\n")->profile, &exchange_read_folded("a 2.5\n")->profile, &error));
    diff_update(&diff, &query, (struct progress){0});
    cr_assert_eq(diff.totals.event.divisor, 10);
    cr_assert_str_eq(rows_at(SHAPE_CALLERS, ""), "a 20>25 20>25");
}

static size_t count_significant(enum diff_measure measure) {
    SCOPED(tree_model_free) struct tree_model tree;
    tree_model_init(&tree, NULL, &diff, SHAPE_CALLERS, ORDER_BY_SELF, measure);
    size_t count = 0;
    for (size_t at = ROOT_ROW + 1; at < tree.diff_rows.count; at++)
        count += tree.diff_rows.items[at].change.self_change.significant;
    return count;
}

/* Three standard deviations flag 0.3% of rows by chance. The sides differ in rate, and weights vary within each. */
Test(diff, noise_is_seldom_significant) {
    uint64_t seed = 1;
    for (size_t at = 0; at < 60000; at++) {
        OWNED char *name = text_format("f%u", random_below(&seed, 500));
        uint64_t weight = random_below(&seed, 4) ? 100 : 900;
        sketch_sample(at % 3 ? &before : &after, name, at % 3 ? weight : 2 * weight, 1);
    }
    compare();
    cr_assert_leq(count_significant(DIFF_ABSOLUTE), 5);
    cr_assert_leq(count_significant(DIFF_SHARES), 5);
}

Test(diff, a_longer_run_changes_costs_but_not_shares) {
    for (size_t at = 0; at < 1200; at++)
        sketch_sample(at % 3 ? &after : &before, at % 4 ? "a" : "b", 1000, 1);
    compare();
    cr_assert_eq(count_significant(DIFF_ABSOLUTE), 2);
    cr_assert_eq(count_significant(DIFF_SHARES), 0);
    cr_assert(!diff_change(&diff, (struct cost[]){{0, 0}, {8000, 8}}, DIFF_ABSOLUTE).significant);
    cr_assert(diff_change(&diff, (struct cost[]){{0, 0}, {10000, 10}}, DIFF_ABSOLUTE).significant);
    struct diff_change change = diff_change(&diff, (struct cost[]){{100000, 100}, {400000, 400}}, DIFF_SHARES);
    cr_assert(change.significant && fabs(change.amount - 25) < 1e-9);
}

Test(diff, each_side_keeps_the_rows_of_its_own_profile) {
    sketch_random(&before, 1, 300);
    sketch_random(&after, 2, 200);
    compare();
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        SCOPED(analysis_free) struct analysis alone;
        analysis_init(&alone, side == DIFF_BEFORE ? &before : &after);
        analysis_update(&alone, &query);
        cr_assert_str_eq(exchange_rows(&diff.sides[side]), exchange_rows(&alone));
    }
}
