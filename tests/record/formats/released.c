/* The recordings in tests/data, which are never made anew: every release must read them whole. */
#include "support/costs.h"
#include "support/terminal.h"

SCRATCH_SUITE(released);

/* It is checked as the file "old", and again after it has been saved by this release. */
static void check_twice(const char *name, void (*check)(void)) {
    run_ok("cp " SOURCE_DIR "/tests/data/%s.tuiprof old", name);
    ASSERT_LACKS(run_ok("tuiprof info old 2>&1"), "damaged|ends early");
    check();
    run_ok("tuiprof export -o new.tuiprof old && mv new.tuiprof old");
    check();
}

static double field_of(const char *flags, const char *row, const char *field) {
    return number_in(row_named(run_json("tuiprof report --json %s old", flags), row), field);
}

static void check_costs(void) {
    cr_assert_str_empty(run("tuiprof info old").err);
    json_t *report = run_json("tuiprof report --json old");
    cr_assert(number_in(report, "samples") == 690 && number_in(report, "lost") == 0);
    cr_assert(number_in(row_named(report, "^lab::toil<1>$"), "self_samples") == 342);
    expect_costs("old");
    ASSERT_MATCHES(run_ok("tuiprof script old"),
                   "lab::toil<1> \\(inlined\\) /fixture/toil.hpp:[0-9]+ \\(/fixture/costs\\+0x");
    const char *listing = run_ok("tuiprof annotate old 'lab::toil<1>'");
    ASSERT_MATCHES(listing, "imul");
    ASSERT_MATCHES(listing, "2862933555777941757UL");
}

Test(released, costs) {
    check_twice("version-1", check_costs);
}

/* Its program holds 2 MB for a while and frees them, takes and frees 5 MB, and leaks three blocks of 1,000 bytes. */
static void check_heap(void) {
    cr_assert_eq(field_of("-e alloc-bytes", "^main$", "children_period"), 7003000);
    cr_assert_eq(field_of("-e alloc-count", "^leaks$", "self_period"), 3);
    cr_assert_eq(field_of("-e peak-bytes", "^peaks$", "self_period"), 5000000);
    cr_assert_eq(field_of("-e peak-bytes", "^main$", "children_period"), 5000000);
    cr_assert_eq(field_of("-e live-bytes", "^main$", "children_period"), 3000);
    ASSERT_LACKS(run_ok("tuiprof info old"), "tuiprof-heap"); /* it has addresses, but is on no stack */
    SCREEN_SHOWS(terminal_start(100, 24, "tuiprof old"), "heap, peak 5.00 MB");
}

Test(released, holdings_and_heap_sizes) {
    check_twice("version-1-heap", check_heap);
}

static void check_runs(void) {
    ASSERT_MATCHES(run_ok("tuiprof info old"), "(run [123] +20 samples, 100 ms, exit status 0\n){3}");
    cr_assert_eq(field_of("--run 2", "^after_exec$", "children_samples"), 20);
    cr_assert_eq(number_in(run_json("tuiprof diff --json old old"), "period_after"), 100e6);
    SCREEN_SHOWS(terminal_start(80, 24, "tuiprof old"), "sum of 3 runs");
}

Test(released, runs) {
    check_twice("version-1-runs", check_runs);
}

static void check_generated_code(void) {
    cr_assert_eq(field_of("", "^second loop$", "self_samples"), 79);
    ASSERT_MATCHES(run_ok("tuiprof annotate old 'first loop'"),
                   "decq +%rdi +loops.src:10\n 100.0% +100.0% +0x7f2e821a9007 └─ jne ");
}

Test(released, generated_code) {
    check_twice("version-1-jit", check_generated_code);
}

static void check_waits(void) {
    cr_assert_eq(field_of("--sort wait", "^condition has_work$", "self_samples"), 140);
    cr_assert_eq(field_of("--sort wait", "^lock table_lock$", "self_samples"), 54);
    cr_assert_eq(field_of("--blame --comms reader", "^rebuilds$", "children_samples"), 30);
    ASSERT_MATCHES(run_ok("tuiprof report --sort wait --blame -g caller --comms reader old"),
                   "93.58% +54 +lock table_lock\n.*46.90% +24 +flushes");
    cr_assert_eq(number_in(run_json("tuiprof report --json --hide-idle old"), "idle_threads"), 4);
}

Test(released, waits) {
    check_twice("version-1-waits", check_waits);
}
