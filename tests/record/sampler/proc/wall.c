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
    ASSERT_NEAR(seconds_in(report, "^computes"), number_in(truth, "computes"), all / 6);
    ASSERT_NEAR(seconds_in(report, "^naps"), number_in(truth, "naps"), all / 6);
    ASSERT_NEAR(seconds_in(report, "^polls"), number_in(truth, "polls"), all / 6);
    ASSERT_NEAR(seconds_in(report, "^main"), all, all / 6);
    ASSERT_SECONDS(run_json("tuiprof report --json --state on-cpu out"), "^computes", 0.2);
    cr_assert_gt(seconds_in(run_json("tuiprof report --json --state off-cpu out"), "^naps"), 0.45);
}

TEST_BOTH(wall, counts_a_wait_that_outlasts_the_recording_in_slices) {
    require_ptrace();
    build_target("-O0");
    pid_t target = start_target("idle");
    run_ok("tuiprof record --wall --backend %s --duration 1 -o out -p %d", backend, target);
    json_t *report = run_json("tuiprof report --json out");
    double duration = strtod(run_ok("tuiprof info out | grep -i duration | grep -o '[0-9.]*'"), NULL);
    ASSERT_NEAR(seconds_in(report, "^main"), duration, duration / 4);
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
    ASSERT_SECONDS(run_json("tuiprof report --json --state on-cpu out"), "^descends", 0.3);
    cr_assert_gt(seconds_in(run_json("tuiprof report --json --state off-cpu out"), "^descends"), 0.1);
}

TEST_BOTH(wall, counts_time_in_the_kernel_without_privilege) {
    require_ptrace();
    const char *user = as_ordinary_user();
    build_target(NULL);
    run_ok("%s ./tuiprof record --wall --backend %s -o out -- ./target in_kernel", user, backend);
    /* Time that a hypervisor steals is on the CPU too. */
    ASSERT_NEAR(number_in(run_json("tuiprof report --json --state on-cpu out"), "period") / 1e9, 0.6, 0.3);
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
    cr_assert_gt(seconds_in(report, "^grows"), 0.3);
}

static void build_waiter(void) {
    build_program("waiter", "live_waits.c", NULL, "-pthread");
}

TEST_BOTH(wall, gives_short_waits_their_share_beside_a_rival) {
    require_ptrace();
    require_tool("taskset");
    const char *user = as_ordinary_user();
    build_target(NULL);
    build_waiter();
    const char *pinned = kept(text_format("taskset -c %d", sched_getcpu()));
    pid_t rival = start("%s ./target spin", pinned);
    json_t *truth =
        run_json("%s ./tuiprof record --wall --backend %s -o out -- %s ./waiter short 1", user, backend, pinned);
    kill(rival, SIGKILL);
    json_t *report = run_json("tuiprof report --json --comms waiter out");
    double life = number_in(truth, "life");
    /* What a starved recorder could not place is missing from the rows, but never from the total. */
    double unplaced = json_array_size(rows_named(report, "^.unattributed")) ? seconds_in(report, "^.unattributed") : 0;
    ASSERT_NEAR(number_in(report, "period") / 1e9, life, life / 4);
    ASSERT_NEAR(seconds_in(report, "^usleep"), life - number_in(truth, "computes"), life / 4 + unplaced);
    json_t *states = json_object_get(report, "states");
    cr_assert(number_in(states, "running") > 0 && number_in(states, "runnable") > 0 &&
              number_in(states, "blocked") > 0);
}

static const char *wait_of(const char *thread) {
    json_t *report = run_json("tuiprof report --json --sort wait --hide-std --comms %s out", thread);
    return text_in(json_array_get(json_object_get(report, "rows"), 0), "name");
}

TEST_BOTH(wall, names_what_each_thread_waits_for) {
    require_ptrace();
    build_waiter();
    pid_t waiter = start("./waiter causes");
    EVENTUALLY(access("ready", F_OK) == 0);
    EVENTUALLY(run("cut -d' ' -f3 /proc/%d/task/*/stat | grep -qv S", waiter).status != 0);
    pid_t recorder = start_recorder("--wall --backend %s -p %d", backend, waiter);
    await_stack("takes_index");
    sleep_seconds(0.2);
    stop_recorder(recorder);
    cr_assert_str_eq(wait_of("mutex"), "lock table_lock");
    cr_assert_str_eq(wait_of("timed"), "lock table_lock");
    cr_assert_str_eq(wait_of("rwlock"), "lock index_lock");
    cr_assert_str_eq(wait_of("condition"), "condition has_work");
    cr_assert_str_eq(wait_of("child"), "child");
    cr_assert_str_eq(wait_of("waiter"), "sleep");
    cr_assert_str_eq(wait_of("socket"), kept(text_format("socket 127.0.0.1:%s", run_ok("cat ready"))));
    ASSERT_MATCHES(wait_of("pipe"), "^pipe [0-9]+$");
    ASSERT_MATCHES(wait_of("file"), "^file /.*/odd\033name$");
    ASSERT_LACKS(run_ok("tuiprof report --sort wait out"), "\033");
    ASSERT_MATCHES(run_ok("tuiprof report --sort wait -g caller --comms pipe out"),
                   "Waited for.* pipe [0-9]+\n.* reads");

    cr_assert_gt(seconds_in(run_json("tuiprof report --json --blame --comms mutex out"), "^main"), 0.1);
    json_t *report = run_json("tuiprof report --json --blame --comms rwlock out");
    cr_assert(seconds_in(report, "^.holder unknown") > 0.1 && seconds_in(report, "^takes_index") > 0.1);
    const char *busy = run_ok("tuiprof report --hide-idle --sort comm out");
    ASSERT_MATCHES(busy, "5 idle threads");
    ASSERT_LACKS(busy, "condition|socket|pipe");

    /* The waits survive being saved again, merged and compared. */
    run_ok("tuiprof export --format tuiprof -o again out && tuiprof diff --blame out again");
    ASSERT_MATCHES(run_ok("tuiprof report --sort wait --comms mutex out again"), "100.00%[^\n]* lock table_lock\n$");
}

TEST_BOTH(wall, blames_the_stacks_that_held_the_mutex) {
    require_ptrace();
    const char *user = as_ordinary_user();
    build_waiter();
    json_t *truth = run_json("%s ./tuiprof record --wall --backend %s -o out -- ./waiter contends", user, backend);
    json_t *report = run_json("tuiprof report --json --blame --comms reader --state blocked out");
    double rebuilding = seconds_in(report, "^rebuilds");
    double flushing = seconds_in(report, "^flushes");
    cr_assert(rebuilding > 0 && flushing > 0);
    ASSERT_NEAR(rebuilding / (rebuilding + flushing),
                number_in(truth, "rebuilds") / (number_in(truth, "rebuilds") + number_in(truth, "flushes")), 0.3);
    cr_assert_eq(number_in(report, "period"),
                 number_in(run_json("tuiprof report --json --comms reader --state blocked out"), "period"));
    cr_assert_eq(json_array_size(rows_named(run_json("tuiprof report --json --comms reader out"), "^rebuilds")), 0);
}

Test(wall, refuses_to_guess_states_that_a_recording_lacks) {
    struct outcome outcome = run("tuiprof report --state blocked " SOURCE_DIR "/tests/data/version-1.tuiprof");
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.err, "no waiting time|does not say why");
}
