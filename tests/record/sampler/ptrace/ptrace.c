/* The ptrace sampler takes over by itself, and its target notices as little as can be. */
#include "support/live.h"

#include "record/process/procfs.h"

SCRATCH_SUITE(ptrace_sampler);

Test(ptrace_sampler, takes_over_where_perf_events_are_refused) {
    require_ptrace();
    build_target(NULL);
    build_program("refuse", "live_refuse.c", NULL, NULL);
    struct outcome outcome = run("./refuse perf tuiprof record -o out -- ./target execed");
    /* A busy machine adds notices between these two lines. */
    ASSERT_MATCHES(outcome.err, "^tuiprof: Sampling with ptrace[^\n]*seccomp[^\n]*doctor.*\ntuiprof: [0-9]+ samples");
    ASSERT_LACKS(outcome.err, "seccomp.*seccomp");
    ASSERT_SECONDS(run_json("tuiprof report --json out"), "^after_exec", 0.3);

    ASSERT_MATCHES(run("./refuse perf tuiprof record -e page-faults -- true").err, "page-faults needs perf events");
    ASSERT_MATCHES(run("./refuse perf tuiprof record --backend perf -- true").err, "perf events are refused");
    outcome = run(REFUSE_BOTH " tuiprof record -- touch ran");
    ASSERT_MATCHES(outcome.err, "perf events are refused.*refuses ptrace.*SYS_PTRACE");
    cr_assert(outcome.status == 1 && access("ran", F_OK) != 0);
}

Test(ptrace_sampler, loses_no_signal) {
    require_ptrace();
    build_target(NULL);
    cr_assert_str_eq(run_ok("tuiprof record --backend ptrace -F 1000 -o out -- ./target signals"), "0\n");
    cr_assert_gt(number_in(run_json("tuiprof report --json out"), "samples"), 10);
}

#ifdef __x86_64__
Test(ptrace_sampler, does_not_cut_epoll_wait_short) {
    require_ptrace();
    build_target(NULL);
    cr_assert_str_eq(run_ok("tuiprof record --backend ptrace -F 1000 -o out -- ./target rally"), "0\n");
}
#endif

Test(ptrace_sampler, lets_job_control_through) {
    require_ptrace();
    build_target(NULL);
    pid_t target = start_target("spin");
    pid_t recorder = start_recorder("--backend ptrace -F 1000 -p %d", target);
    for (int turn = 0; turn < 30; turn++) {
        int status = 0;
        kill(target, SIGSTOP);
        cr_assert(waitpid(target, &status, WUNTRACED) == target && WIFSTOPPED(status));
        kill(target, SIGCONT);
        cr_assert(waitpid(target, &status, WCONTINUED) == target && WIFCONTINUED(status));
        sleep_seconds(0.003);
    }
    let_run(target, 0.05);
    await_stack("spins");
    stop_recorder(recorder);
    assert_untouched(target);
}

Test(ptrace_sampler, leaves_no_thread_stopped_when_killed) {
    require_ptrace();
    build_target(NULL);
    pid_t target = start_target("spin 3");
    uint64_t seed = 1;
    for (int turn = 0; turn < 15; turn++) {
        pid_t recorder = start_recorder("--backend ptrace -F 1000 -p %d", target);
        sleep_seconds(random_below(&seed, 20000) / 1e6);
        kill(recorder, SIGKILL);
        finish(recorder);
        assert_untouched(target);
    }
    cr_assert_neq(access("woken", F_OK), 0);
}

Test(ptrace_sampler, holds_no_thread_while_suspended) {
    require_ptrace();
    build_target(NULL);
    pid_t target = start_target("spin");
    /* The kernel drops SIGTSTP in a group with no parent outside it. */
    pid_t recorder = fork();
    if (!recorder) {
        setpgid(0, 0);
        signal(SIGTSTP, SIG_DFL);
        _exit(execl(TUIPROF, "tuiprof", "record", "-q", "--backend=ptrace", "-F1000", "-oout", "-p",
                    (char *)kept(text_format("%d", target)), (char *)NULL));
    }
    EVENTUALLY(access("out", F_OK) == 0);
    for (int turn = 0; turn < 30; turn++) {
        kill(recorder, SIGTSTP);
        waitpid(recorder, NULL, WUNTRACED);
        let_run(target, 0.001);
        kill(recorder, SIGCONT);
        sleep_seconds(0.003);
    }
    kill(recorder, SIGINT);
    cr_assert_eq(finish(recorder), 0);
}

static void expect_calls_unharmed(const char *mode) {
    require_ptrace();
    build_program("calls", "live_calls.c", NULL, NULL);
    run_ok("tuiprof record --backend ptrace -F 1000 -o out -- ./calls %s", mode);
    cr_assert_gt(number_in(run_json("tuiprof report --json out"), "samples"), 0);
}

Test(ptrace_sampler, resumes_no_sleep_as_a_call_that_seccomp_kills) {
    expect_calls_unharmed("sandboxed");
}

#ifdef __x86_64__
Test(ptrace_sampler, keeps_reads_from_devices_whole) {
    expect_calls_unharmed("devices");
    cr_assert_gt(number_in(row_named(run_json("tuiprof report --json out"), "^devices"), "children"), 80);
}

Test(ptrace_sampler, lets_fallocate_finish) {
    expect_calls_unharmed("allocates");
}

Test(ptrace_sampler, keeps_writes_to_pipes_whole) {
    expect_calls_unharmed("pipes");
}

Test(ptrace_sampler, keeps_transfers_on_sockets_whole) {
    expect_calls_unharmed("sockets");
}

Test(ptrace_sampler, leaves_counts_that_are_short_by_nature) {
    expect_calls_unharmed("short_counts");
}

Test(ptrace_sampler, loses_no_byte_by_ending_in_the_midst_of_a_write) {
    require_ptrace();
    build_program("calls", "live_calls.c", NULL, NULL);
    pid_t target = start("./calls careful");
    for (int turn = 0; turn < 3; turn++) {
        pid_t recorder = start_recorder("--backend ptrace -F 1000 -p %d", target);
        let_run(target, 0.05);
        stop_recorder(recorder);
        assert_untouched(target);
    }
    write_text("stop", "");
    cr_assert_eq(finish(target), 0);
}
#endif

Test(ptrace_sampler, warns_an_ordinary_user_about_setuid_programs) {
    require_ptrace();
    const char *user = as_ordinary_user();
    if (procfs_status_number(getpid(), "NoNewPrivs") == 1)
        cr_skip_test("setuid programs gain nothing here");
    ASSERT_MATCHES(run("%s ./tuiprof record --backend ptrace -o out true", user).err, "^tuiprof: A setuid program");
    ASSERT_LACKS(run("%s setpriv --no-new-privs ./tuiprof record --backend ptrace -o out true", user).err, "setuid");
}

Test(ptrace_sampler, finds_a_busy_thread_among_more_than_it_has_descriptors_for) {
    require_ptrace();
    build_target(NULL);
    run_ok("ulimit -n 128 && tuiprof record --backend ptrace -o out -- ./target late_threads 1000");
    ASSERT_SECONDS(run_json("tuiprof report --json out"), "^in_thread", 0.3);
}
