/* --heap. */
#include "support/live.h"
#include "support/terminal.h"

SCRATCH_SUITE(heap);

static void build_heap_target(void) {
    build_program("target", "heap_target.c", NULL, "-pthread -fno-optimize-sibling-calls");
}

static json_t *report_of(const char *event) {
    return run_json("tuiprof report --json --no-inline -e %s out", event);
}

static double self_of(json_t *report, const char *pattern) {
    double sum = 0;
    json_t *rows = rows_named(report, pattern);
    for (size_t at = 0; at < json_array_size(rows); at++)
        sum += number_in(json_array_get(rows, at), "self_period");
    return sum;
}

static void expect_family(void) {
    json_t *bytes = report_of("alloc-bytes");
    json_t *peak = report_of("peak-bytes");
    json_t *live = report_of("live-bytes");
    ASSERT_NEAR(self_of(report_of("alloc-count"), "^(by_|aligned_new)"), 16, 0);
    ASSERT_NEAR(self_of(bytes, "^by_"), 12 * 1000, 0);
    ASSERT_NEAR(self_of(bytes, "^aligned_new"), 4 * 1024, 0);
    ASSERT_NEAR(self_of(bytes, "^peaks"), 4000000, 0);
    cr_assert_lt(self_of(bytes, "^fails_to_allocate"), 1000); /* its exceptions */
    ASSERT_NEAR(self_of(peak, "^(by_|aligned_new)"), 12 * 1000 + 4 * 1024, 0);
    ASSERT_NEAR(self_of(peak, "^peaks"), 3000000, 0);
    ASSERT_NEAR(self_of(live, "^(by_|aligned_new|peaks)"), 0, 0);
    ASSERT_NEAR(self_of(live, "^leaks"), 1000, 0);
}

Test(heap, counts_every_way_of_allocating_once_with_any_allocator) {
    build_program("family.o", "heap_family.cpp", NULL, "-c -w");
    static const char *const links[] = {"", "-static-libstdc++", "-l:libjemalloc.so.2", "-l:libtcmalloc_minimal.so.4"};
    for (size_t at = 0; at < COUNT_OF(links); at++) {
        run_ok("c++ -pthread family.o %s -o family && tuiprof record --heap -c 1 -o out -- ./family", links[at]);
        expect_family();
    }
}

Test(heap, follows_a_plugin_that_brings_its_own_cpp_library) {
    build_heap_target();
    build_program("plugin.so", "heap_family.cpp", NULL, "-w -shared -fPIC");
    run_ok("tuiprof record --heap -c 1 -o out -- ./target plugin ./plugin.so");
    expect_family();
}

/* Each tolerance is more than six standard deviations. */
Test(heap, estimates_totals_without_bias_as_an_ordinary_user) {
    const char *user = as_ordinary_user();
    build_heap_target();
    run_ok("%s ./tuiprof record --heap -o out -- ./target known", user);
    ASSERT_NEAR(self_of(report_of("alloc-bytes"), "^churns"), 100e6, 20e6);
    ASSERT_NEAR(self_of(report_of("peak-bytes"), "^builds_table"), 50e6, 0);

    run_ok("%s ./tuiprof record --heap -c 2000 -o out -- ./target known", user);
    json_t *count = report_of("alloc-count");
    ASSERT_NEAR(self_of(count, "^churns"), 1e6, 3e4);
    ASSERT_NEAR(self_of(count, "^takes_nothing"), 1e6, 3e5);
    ASSERT_NEAR(self_of(count, "^builds_table"), 10, 0);
    json_t *live = report_of("live-bytes");
    ASSERT_NEAR(self_of(live, "^leaks"), 20e6, 1.2e6);
    ASSERT_NEAR(self_of(live, "^(churns|builds_table)"), 0, 0);
    ASSERT_NEAR(self_of(report_of("peak-bytes"), "^leaks"), self_of(live, "^leaks"), 0);
    ASSERT_MATCHES(run_ok("tuiprof report --no-inline -e peak-bytes out"), " 50.0 MB +target +builds_table");

    run_ok("tuiprof export -o out.pb.gz out && tuiprof export -o again.tuiprof out");
    ASSERT_NEAR(self_of(run_json("tuiprof report --json --no-inline -e live-bytes out.pb.gz"), "^leaks"),
                self_of(live, "^leaks"), 0);
    ASSERT_NEAR(self_of(run_json("tuiprof report --json --no-inline -e live-bytes again.tuiprof"), "^leaks"),
                self_of(live, "^leaks"), 0);
    ASSERT_MATCHES(run_ok("tuiprof annotate -e live-bytes out leaks"), "take\\(1000\\)");
}

Test(heap, a_diff_takes_no_large_block_for_noise) {
    build_heap_target();
    run_ok("tuiprof record --heap -c 4096 -o before -- ./target && tuiprof record --heap -c 1 -o after -- sh -c "
           "'./target; ./target'");
    json_t *row = row_named(run_json("tuiprof diff --json --no-inline before after"), "^holds");
    cr_assert(number_in(row, "self_before") == 2e6 && number_in(row, "self_after") == 4e6);
    cr_assert(json_is_true(json_object_get(row, "significant")));
}

Test(heap, takes_deep_stacks_and_those_of_fibers_whole) {
    build_heap_target();
    ASSERT_MATCHES(run("tuiprof record --heap -o out -- ./target stacks").err, "0 lost, 0 truncated");
    json_t *live = report_of("live-bytes");
    ASSERT_NEAR(self_of(live, "^descends$"), 6000000, 0);
    ASSERT_NEAR(number_in(row_named(live, "^descends_in_thread"), "children_period"), 3000000, 0);
    ASSERT_NEAR(self_of(live, "^runs_as_fiber"), 4000000, 0);
}

Test(heap, follows_forks_from_threads_with_every_descriptor_closed) {
    build_heap_target();
    run_ok("tuiprof record --heap -o out -- ./target forks");
    json_t *live = report_of("live-bytes");
    ASSERT_NEAR(self_of(live, "^dies_in_child"), 10 * 1000000, 0);
    ASSERT_NEAR(self_of(live, "^holds"), 2000000, 0);
    ASSERT_NEAR(self_of(live, "^keeps_busy"), 0, 0);
}

Test(heap, follows_programs_and_names_those_that_it_cannot) {
    build_heap_target();
    build_program("alone", "heap_target.c", NULL, "-pthread -static");
    ASSERT_LACKS(run("tuiprof record --heap -o out -- ./target spawns ./target").err, "not in the profile");
    ASSERT_NEAR(self_of(report_of("live-bytes"), "^holds"), 4 * 2000000, 0);
    ASSERT_MATCHES(run("tuiprof record --heap -o out -- ./target spawns ./alone").err,
                   "alone is not in the profile: it is linked statically");
    ASSERT_MATCHES(run("tuiprof record --heap -o out -- env -i ./target").err,
                   "target is not in the profile: it was started with a cleared environment");

    write_text("script", "#!./alone\n");
    struct outcome refused = run("chmod +x script && tuiprof record --heap -o none -- ./script");
    cr_assert_eq(refused.status, 1);
    ASSERT_MATCHES(refused.err, "cannot follow ./alone: it is linked statically");
    ASSERT_MATCHES(run("tuiprof record --heap -o none -p $$").err, "cannot attach.*tuiprof --heap -- COMMAND");
    ASSERT_MATCHES(run("tuiprof record --heap -e cycles -o none -- ./target").err, "are alloc-bytes");
    cr_assert_neq(access("none", F_OK), 0);
}

Test(heap, refuses_a_setuid_program) {
    require_root();
    ASSERT_MATCHES(
        run("cp /bin/true other && chown 1 other && chmod u+s other && tuiprof record --heap -- ./other").err,
        "is setuid");
}

static pid_t start_steps(void) {
    build_heap_target();
    pid_t recorder = start("tuiprof record --heap -c 1 -o out -- ./target steps");
    EVENTUALLY(access("first", F_OK) == 0);
    return recorder;
}

Test(heap, leaves_the_command_running_when_it_stalls_and_counts_the_loss) {
    pid_t recorder = start_steps();
    kill(recorder, SIGSTOP);
    run_ok("touch second fourth");
    EVENTUALLY(access("last", F_OK) == 0);
    kill(recorder, SIGCONT);
    cr_assert_eq(finish(recorder), 0);
    json_t *count = report_of("alloc-count");
    cr_assert_gt(number_in(count, "lost"), 0);
    ASSERT_NEAR(self_of(count, "^churns") + number_in(count, "lost"), 200000, 1000);
    ASSERT_NEAR(self_of(report_of("live-bytes"), "^(churns|holds)"), 0, 0);
}

Test(heap, leaves_the_command_running_when_it_is_killed) {
    pid_t recorder = start_steps();
    kill(recorder, SIGKILL);
    finish(recorder);
    run_ok("touch second fourth");
    EVENTUALLY(access("last", F_OK) == 0);
    cr_assert_str_empty(read_file("complaint", NULL));
}

Test(heap, shows_what_is_held_now_in_a_live_view) {
    build_heap_target();
    struct terminal *terminal = terminal_start(100, 24, "tuiprof --heap --no-inline -e live-bytes -- ./target steps");
    SCREEN_SHOWS(terminal, "LIVE +live-bytes");
    SCREEN_SHOWS(terminal, "2.00 MB .*holds");
    SCREEN_SHOWS(terminal, "heap, peak 2.00 MB");
    run_ok("touch second");
    SCREEN_LACKS(terminal, "holds");
    terminal_press(terminal, "Tab Tab Tab");
    SCREEN_SHOWS(terminal, "peak-bytes");
    SCREEN_SHOWS(terminal, "holds");
}

Test(heap, sees_rusts_default_allocator) {
    if (run("rustc --version").status != 0)
        cr_skip_test("rustc is not installed");
    run_ok("rustc -O -g " PROGRAMS "/heap_vector.rs -o vector && tuiprof record --heap -o out -- ./vector");
    ASSERT_NEAR(self_of(report_of("live-bytes"), "leaks"), 5000000, 0);
}
