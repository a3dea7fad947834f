/* --wall, with either sampler. */
#include "support/live.h"

#include <sched.h>

SCRATCH_SUITE(wall);

/* With frame pointers, a blocked thread's stack needs a register that /proc does not show. */
TEST_BOTH(wall, charges_waits_to_the_stacks_that_waited) {
    require_ptrace();
    const char *user = as_ordinary_user();
    build_target("-fno-omit-frame-pointer");
    json_t *truth = run_json("%s ./tuiprof record --wall --backend %s -o out -- ./target waits", user, backend);
    cr_assert_eq(number_in(truth, "interrupted"), 0);
    double all = number_in(truth, "computes") + number_in(truth, "naps") + number_in(truth, "polls");
    json_t *report = run_json("tuiprof report --json out");
    cr_assert_str_eq(text_in(report, "event"), "wall-clock");
    ASSERT_NEAR(seconds_in(report, "^computes"), number_in(truth, "computes"), all / 8);
    ASSERT_NEAR(seconds_in(report, "^naps"), number_in(truth, "naps"), all / 8);
    ASSERT_NEAR(seconds_in(report, "^polls"), number_in(truth, "polls"), all / 8);
    ASSERT_NEAR(seconds_in(report, "^main"), all, all / 8);
    ASSERT_NEAR(seconds_in(run_json("tuiprof report --json --state on-cpu out"), "^computes"), 0.2, 0.08);
    cr_assert_gt(seconds_in(run_json("tuiprof report --json --state off-cpu out"), "^naps"), 0.45);
}

TEST_BOTH(wall, counts_a_wait_that_outlasts_the_recording_in_slices) {
    require_ptrace();
    build_target("-O0");
    pid_t target = start_target("idle");
    run_ok("tuiprof record --wall --backend %s --duration 0.5 -o out -p %d", backend, target);
    json_t *report = run_json("tuiprof report --json out");
    double duration = strtod(run_ok("tuiprof info out | grep -i duration | grep -o '[0-9.]*'"), NULL);
    ASSERT_NEAR(seconds_in(report, "^main"), duration, 0.1);
    cr_assert_gt(number_in(row_named(report, "^idles"), "children_samples"), 3);
    cr_assert_neq(access("woken", F_OK), 0);
}

TEST_BOTH(wall, counts_every_one_of_many_idle_threads) {
    require_ptrace();
    build_target(NULL);
    run_ok("tuiprof record --wall --backend %s --duration 0.6 -o out -p %d", backend, start_target("spin 200"));
    json_t *report = run_json("tuiprof report --json out");
    ASSERT_NEAR(seconds_in(report, "^idles") / seconds_in(report, "^spins"), 200, 60);
}

TEST_BOTH(wall, counts_time_in_the_queue_as_off_the_cpu) {
    require_ptrace();
    require_tool("taskset");
    build_target(NULL);
    const char *pinned = kept(text_format("taskset -c %d ./target", sched_getcpu()));
    start("%s spin", pinned);
    run_ok("tuiprof record --wall --backend %s -o out -- %s deep 1", backend, pinned);
    ASSERT_NEAR(seconds_in(run_json("tuiprof report --json --state on-cpu out"), "^descends"), 0.3, 0.1);
    cr_assert_gt(seconds_in(run_json("tuiprof report --json --state off-cpu out"), "^descends"), 0.1);
}

TEST_BOTH(wall, counts_time_in_the_kernel_without_privilege) {
    require_ptrace();
    const char *user = as_ordinary_user();
    build_target(NULL);
    run_ok("%s ./tuiprof record --wall --backend %s -o out -- ./target in_kernel", user, backend);
    ASSERT_NEAR(number_in(run_json("tuiprof report --json --state on-cpu out"), "period") / 1e9, 0.4, 0.1);
}

Test(wall, invents_no_callers_for_a_frame_of_unknown_size) {
    require_ptrace();
    build_target(NULL);
    run_ok("tuiprof record --wall -o out -- ./target dynamic_frame 4000");
    json_t *report = run_json("tuiprof report --json --state off-cpu --focus '^grows' out");
    /* Either a callee saved the frame pointer, and the stack is whole, or it ends at that frame. */
    if (number_in(report, "truncated") == number_in(report, "samples"))
        cr_assert_eq(json_array_size(rows_named(report, "^(main|dynamic_frame|_start)")), 0);
    else
        cr_assert_gt(seconds_in(report, "^dynamic_frame"), 0);
    cr_assert_gt(seconds_in(report, "^grows"), 0.15);
}
