/* Stacks that are deeper than the kernel's copy are whole, and their program cannot tell. */
#include "support/live.h"

SCRATCH_SUITE(deep_stacks);

#define RECORD "tuiprof record -e cpu-clock:u -o out "

static void build(const char *flags) {
    require_perf_events();
    require_ptrace();
    build_program("deep", "live_deep.c", NULL, flags);
}

static double share_of(json_t *report, const char *pattern) {
    json_t *rows = rows_named(report, pattern);
    return json_array_size(rows) ? number_in(json_array_get(rows, 0), "children") : 0;
}

/* A loaded machine may leave the recorder behind for a while. */
static json_t *expect_whole(void) {
    json_t *report = run_json("tuiprof report --json out");
    cr_assert_gt(share_of(report, "^takes_turns"), 70, "%s", run_ok("tuiprof report out"));
    ASSERT_LACKS(run_ok("tuiprof export --collapse-recursion --format folded -o - out"),
                 ";left;[^\n]*right_leaf|;right;[^\n]*left_leaf");
    return report;
}

static double left_part(json_t *report) {
    return share_of(report, "^left_leaf") / (share_of(report, "^left_leaf") + share_of(report, "^right_leaf"));
}

Test(deep_stacks, are_whole_for_an_ordinary_user_and_keep_their_shares) {
    build(NULL);
    /* What a step of each loop costs depends on the CPU. */
    double shallow = left_part(run_json(RECORD "./deep 1 400 0.5 && tuiprof report --json out && rm out"));
    run_ok("%s ./" RECORD "./deep 1000 400 1", as_ordinary_user());
    json_t *report = expect_whole();
    ASSERT_NEAR(left_part(report), shallow, 0.2);
    ASSERT_NEAR(number_in(report, "period") / 1e9, 1, 0.25);
}

TEST_BOTH(deep_stacks, of_megabytes_are_whole_and_keep_their_weight) {
    build(NULL);
    static const char *const shapes[] = {"1 2000000", "10000 400"};
    for (size_t at = 0; at < COUNT_OF(shapes); at++) {
        run_ok("tuiprof record --backend %s -o out ./deep %s 1.2", backend, shapes[at]);
        /* ptrace misses what the thread does after the last look at it, which a busy machine may put off. */
        ASSERT_NEAR(number_in(expect_whole(), "period") / 1e9, 1.2, 0.45);
    }
}

Test(deep_stacks, run_no_handler_and_cut_no_call_short) {
    build(NULL);
    run_ok("tuiprof record -o out ./deep 1000 400 0.4 handlers");
    expect_whole();
}

#ifdef __x86_64__
Test(deep_stacks, are_whole_in_a_thread_that_blocks_every_signal) {
    build(NULL);
    run_ok(RECORD "./deep 1000 400 1 masked");
    cr_assert_gt(share_of(run_json("tuiprof report --json out"), "^takes_turns"), 30);
}

Test(deep_stacks, let_a_wait_time_out_among_ignored_signals) {
    build(NULL);
    run_ok("timeout 60 " RECORD "./deep 1000 400 0.2 ticking");
}
#endif

Test(deep_stacks, leave_the_leak_check_its_ptrace) {
    build("-fsanitize=leak");
    run_ok(RECORD "./deep 1000 400 0.2");
}

Test(deep_stacks, leave_an_attached_program_as_it_was_even_if_we_are_killed) {
    build(NULL);
    pid_t target = start("./deep 1000 400 100");
    EVENTUALLY(access("ready", F_OK) == 0);
    for (int turn = 0; turn < 8; turn++) {
        pid_t recorder = start_recorder("-p %d", target);
        EVENTUALLY(matches(run_ok("cat /proc/%d/task/*/status", target), "TracerPid:\t[1-9]"));
        int status = 0;
        if (turn == 0) { /* Ctrl-Z must not leave it waiting for us */
            kill(recorder, SIGTSTP);
            let_run(target, 0.05);
            kill(recorder, SIGCONT);
        } else if (turn == 1) {
            kill(target, SIGSTOP);
            cr_assert(waitpid(target, &status, WUNTRACED) == target && WIFSTOPPED(status));
            kill(target, SIGCONT);
            let_run(target, 0.05);
        }
        kill(recorder, turn < 2 ? SIGINT : SIGKILL);
        finish(recorder);
        assert_untouched(target);
    }
}

Test(deep_stacks, are_whole_while_they_wait) {
    build(NULL);
    run_ok("tuiprof record --wall -o out ./deep 10000 400 0.3 asleep");
    json_t *report = run_json("tuiprof report --json --state off-cpu out");
    cr_assert_gt(share_of(report, "^left$"), 0.7 * share_of(report, "^left_leaf"));
    cr_assert_gt(share_of(report, "^left$"), 10);
}

Test(deep_stacks, that_stay_cut_are_explained) {
    build(NULL);
    run_ok(RECORD "--call-graph dwarf,8192 ./deep 1000 400 0.1");
    ASSERT_MATCHES(run_ok("tuiprof report out"),
                   "cut short[^\n]*Most are deeper than the copy that --call-graph asked");
    require_tool("strace");
    /* The notice comes only with a second refusal, so the target outlasts several tries. */
    ASSERT_MATCHES(run(RECORD "strace -f -o /dev/null ./deep 1000 400 2").err, "Some stacks are deeper[^\n]*debugger");
}
