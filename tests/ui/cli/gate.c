/* `record --repeat`, and what `diff` makes of runs: means, the gate and Markdown. */
#include "core/query/gate.h"
#include "record/formats/save.h"
#include "support/live.h"
#include "support/sketch.h"

#include <math.h>

SCRATCH_SUITE(gate);

/* In samples. */
struct work {
    uint32_t parse, draw;
};

static void add_run(struct profile *profile, struct work work) {
    uint64_t start = profile->trace.samples.span.last + 1;
    for (uint32_t at = 0; at < work.parse + work.draw; at++)
        sketch_sample(profile, at < work.parse ? "main;parse" : "main;draw", 1000000, 1);
    ARRAY_PUSH(profile->trace.runs, {start, profile->trace.samples.span.last + 1});
}

#define WRITE_RUNS(path, ...) write_runs(path, (const struct work[]){__VA_ARGS__, {0}})
static void write_runs(const char *path, const struct work *runs) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    for (; runs->parse; runs++)
        add_run(&profile, *runs);
    cr_assert(save_profile(&profile, path, &(struct error){0}));
}

Test(gate, a_diff_compares_the_mean_run) {
    WRITE_RUNS("two", {100, 200}, {102, 198});
    WRITE_RUNS("three", {99, 200}, {101, 200}, {103, 200});
    json_t *changes = run_json("tuiprof diff --json two three");
    cr_assert(number_in(changes, "runs_before") == 2 && number_in(changes, "runs_after") == 3);
    cr_assert_eq(number_in(row_named(changes, "^parse"), "self_before"), 101e6);
    cr_assert_eq(number_in(row_named(changes, "^parse"), "self_after"), 101e6);
    cr_assert_eq(number_in(changes, "period_after"), 301e6);
    ASSERT_MATCHES(run_ok("tuiprof diff --fail-above 1%% two three"), "Passed");
    cr_assert_eq(number_in(run_json("tuiprof report --json --run 3 three"), "samples"), 303);
    run_ok("tuiprof export --run 1 -o one.tuiprof three");
    cr_assert_eq(number_in(run_json("tuiprof diff --json two one.tuiprof"), "period_after"), 299e6);
    ASSERT_MATCHES(run("tuiprof export -o both.tuiprof two three").err, "count as one run");
    cr_assert_eq(run("tuiprof diff --time 0,0.1 two three").status, 2);
}

Test(gate, fails_only_beyond_both_the_limit_and_the_spread) {
    WRITE_RUNS("steady", {100, 200}, {102, 198}, {101, 203});
    WRITE_RUNS("slower", {160, 200}, {163, 199});
    WRITE_RUNS("erratic", {100, 200}, {300, 200}, {90, 200});
    struct outcome outcome = run("tuiprof diff --fail-above 10%% steady slower");
    cr_assert_eq(outcome.status, 3);
    ASSERT_MATCHES(outcome.out, "\\+19.8%.*FAILED.*101 ms +162 ms +\\+60.5 ms +parse\n +<- main\n");
    ASSERT_LACKS(outcome.out, "draw|alike|unknown");
    run_ok("tuiprof diff --fail-above 20 steady slower && tuiprof diff --fail-above 10%% slower steady");
    ASSERT_MATCHES(run_ok("tuiprof diff --fail-above 10%% steady erratic"), "within the noise");
    json_t *gate =
        json_object_get(run_json("tuiprof diff --json --fail-above 10%% steady slower || test $? = 3"), "gate");
    cr_assert(json_is_true(json_object_get(gate, "failed")));
    /* The pooled deviation is 2.05 ms, and t for 3 degrees of freedom 5.841. */
    ASSERT_NEAR(number_in(gate, "noise"), 100 * 2.0548 * 5.841 * sqrt(1. / 3 + 1. / 2) / 301.33, 0.01);
    ASSERT_MATCHES(run("tuiprof diff --fail-above 10%% --focus nothing steady slower").err, "no verdict");
    cr_assert_eq(run("tuiprof diff --fail-above lots steady slower").status, 2);
}

Test(gate, says_what_it_cannot_know) {
    write_text("before", "main;parse 1000\nmain;draw 2000\n");
    write_text("after", "main;parse 1290\nmain;draw 2620\n");
    struct outcome outcome = run("tuiprof diff --fail-above 10%% before after");
    cr_assert_eq(outcome.status, 3);
    ASSERT_MATCHES(outcome.out, "noise is unknown.*grew alike.*machine's own speed");
}

Test(gate, seldom_fails_runs_that_differ_by_chance) {
    uint64_t seed = 1;
    int alarms = 0;
    for (int trial = 0; trial < 400; trial++) {
        struct profile profiles[3];
        for (size_t at = 0; at < 3; at++)
            profile_init(&profiles[at]);
        for (size_t side = 0; side < 2; side++)
            for (uint32_t left = 2 + random_below(&seed, 4); left--;)
                add_run(&profiles[side], (struct work){1 + random_below(&seed, 8), 1 + random_below(&seed, 8)});
        cr_assert(diff_join(&profiles[2], &profiles[0], &profiles[1], &(struct error){0}));
        struct diff diff;
        struct tree_model tree;
        diff_init(&diff, &profiles[2]);
        diff_update(&diff, &(struct query){0}, (struct progress){0});
        tree_model_init(&tree, NULL, &diff, SHAPE_CALLERS, ORDER_BY_SELF, DIFF_ABSOLUTE);
        SCOPED(gate_free) struct gate gate = gate_judge(&tree, 0);
        alarms += gate.failed;
        tree_model_free(&tree);
        diff_free(&diff);
        for (size_t at = 0; at < 3; at++)
            profile_free(&profiles[at]);
    }
    cr_assert_leq(alarms, 4);
}

Test(gate, names_stay_text_in_markdown) {
    write_text("before", "main;operator| 100\nmain;<b>``x`\\|[a](b)@you 10\n");
    write_text("after", "main;operator| 900\nmain;<b>``x`\\|[a](b)@you 11\n");
    const char *table = run_ok("tuiprof diff --markdown before after");
    cr_assert(strstr(table, "\n| `operator\\|` | 100 | 900 | +800 | `main` |\n"), "%s", table);
    cr_assert(strstr(table, "\n| ``` <b>``x`\\\\\\|[a](b)@you ``` | 10 | 11 | ≈ +1 | |\n"), "%s", table);
    run_ok("seq 30 | sed 's/.*/f& &/' > many");
    ASSERT_MATCHES(run_ok("tuiprof diff --markdown before many"), "22 more");
}

TEST_BOTH(gate, each_run_is_kept_apart) {
    build_target("");
    write_text("input", "line\n");
    run_ok("tuiprof record --backend %s --repeat 3 -o out -- sh -c 'cat >> copies; ./target execed' < input", backend);
    cr_assert_str_eq(read_file("copies", NULL), "line\nline\nline\n");
    json_t *info = run_json("tuiprof info --json out");
    cr_assert_eq(json_array_size(json_object_get(info, "events")), 1);
    json_t *runs = json_object_get(info, "runs");
    cr_assert_eq(json_array_size(runs), 3);
    double samples = 0;
    for (size_t at = 0; at < 3; at++) {
        samples += number_in(json_array_get(runs, at), "samples");
        cr_assert_gt(number_in(json_array_get(runs, at), "samples"), 0);
    }
    cr_assert_eq(samples, number_in(run_json("tuiprof report --json out"), "samples"));
}

TEST_BOTH(gate, a_run_lasts_from_the_start_to_the_exit_whatever_is_sampled) {
    run_ok("tuiprof record --backend %s --repeat 2 -o out -- sleep 0.2", backend);
    cr_assert_geq(number_in(run_json("tuiprof diff --json out out"), "elapsed_after"), 0.2e9);
}

Test(gate, failed_and_unfinished_runs_are_told_and_files_merge_into_runs) {
    require_perf_events();
    build_target("");
    struct outcome outcome =
        run("tuiprof record --repeat 2 -o first -- sh -c 'test -e once || { touch once; exit 5; }'");
    cr_assert_eq(outcome.status, 5);
    ASSERT_MATCHES(outcome.err, "failed in a run, with status 5.*of 2 runs");
    outcome = run("tuiprof record --repeat 9 -o second -- sh -c './target execed; rm once || kill $$'");
    ASSERT_MATCHES(outcome.err, "Run 2 of 9 was cut short");
    double whole_run = number_in(run_json("tuiprof report --json --run 1 second"), "period");
    cr_assert_eq(number_in(run_json("tuiprof diff --json first second"), "period_after"), whole_run);
    run_ok("tuiprof export -o both.tuiprof second first");
    cr_assert_eq(json_array_size(json_object_get(run_json("tuiprof info --json both.tuiprof"), "runs")), 3);
    cr_assert_eq(run("tuiprof record --repeat 2 -p 1").status, 2);
}
