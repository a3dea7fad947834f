/* Targets and options that cannot be recorded, the machine's limits, and what `doctor` says of them. */
#include "support/live.h"

#include "core/coarsen.h"
#include "record/process/procfs.h"
#include "record/session/session.h"

SCRATCH_SUITE(limits);

static void assert_refused(struct outcome outcome, int status, const char *message) {
    ASSERT_MATCHES(outcome.err, message);
    cr_assert_eq(outcome.status, status, "%s", outcome.err);
    cr_assert_str_eq(run("ls -A | grep -E '^ran$|^profile|^.tuiprof'").out, "");
}

Test(limits, targets_that_do_not_run) {
    pid_t zombie = start("true");
    waitid(P_PID, (id_t)zombie, &(siginfo_t){0}, WEXITED | WNOWAIT);
    assert_refused(run("tuiprof record -p %d", zombie), 1, "has exited already.*zombie");
    finish(zombie);
    assert_refused(run("tuiprof record -p %d", zombie), 1, "there is no process [0-9]+");
    assert_refused(run("tuiprof record -t %d", zombie), 1, "there is no thread [0-9]+");
    assert_refused(run("exec tuiprof record -p $$"), 1, "tuiprof itself");
}

Test(limits, a_kernel_thread_cannot_be_traced) {
    require_ptrace();
    if (!procfs_read_stat(2).is_kernel_thread)
        cr_skip_test("no kernel thread is in sight");
    assert_refused(run("tuiprof record --backend ptrace --duration 0.1 -p 2"), 1, "2 is a kernel thread");
}

TEST_BOTH(limits, another_users_process) {
    require_root();
    const char *user = as_ordinary_user();
    if (run("%s ./tuiprof record --backend %s -o probe true", user, backend).status != 0)
        cr_skip_test("ordinary users cannot use %s here", backend);
    assert_refused(run("%s ./tuiprof record --backend %s -p %d", user, backend, start("sleep 60")), 1,
                   "no permission.*another user's.*sudo");
}

Test(limits, the_whole_system_takes_privilege) {
    const char *user = as_ordinary_user();
    if (text_equal(
            text_in(json_object_get(json_object_get(run_json("%s ./tuiprof doctor --json || true", user), "checks"),
                                    "whole_system"),
                    "allowed"),
            "yes"))
        cr_skip_test("ordinary users may sample everything here");
    assert_refused(run("%s ./tuiprof record -a --duration 0.1", user), 1,
                   "perf_event_paranoid=0|perf events are refused");
}

Test(limits, options_that_cannot_be_met_leave_no_child) {
    require_perf_events();
    assert_refused(
        run("tuiprof record -F %d -- touch ran", (int)procfs_kernel_setting("perf_event_max_sample_rate", 0) + 1), 1,
        "above the kernel's limit.*perf_event_max_sample_rate");
    assert_refused(run("tuiprof record -e sparkles -- touch ran"), 2, "'sparkles' is not an event");
    assert_refused(run("tuiprof record --wall -e cycles -- touch ran"), 2, "--wall.*-e");
    assert_refused(run("tuiprof record --cgroup tuiprof-no-such-group"), 1, "cgroup 'tuiprof-no-such-group'");
    assert_refused(run("tuiprof record -o absent/out -- touch ran"), 1, "cannot write absent/out");
    assert_refused(run("tuiprof record -- ./absent"), 127, "cannot run ./absent");
}

Test(limits, too_few_descriptors_are_named_as_such) {
    require_perf_events();
    build_target(NULL);
    pid_t target = start_target("spin 100");
    struct outcome outcome = run("ulimit -n 64 && tuiprof record --duration 0.1 -p %d", target);
    assert_refused(outcome, 1, "too many open files.*ulimit -Hn");
}

Test(limits, rings_shrink_to_the_locked_memory_limit) {
    const char *user = as_ordinary_user();
    if (!text_equal(text_in(run_json("%s ./tuiprof doctor --json || true", user), "backend"), "perf") ||
        procfs_kernel_setting("perf_event_mlock_kb", 0) > 1024 || procfs_kernel_setting("perf_event_paranoid", 2) < 0)
        cr_skip_test("no locked-memory limit binds an ordinary user's perf events here");
    build_target(NULL);
    struct outcome outcome;
    /* The allowance is the user's, so another test may hold it for a while. */
    EVENTUALLY((outcome = run("ulimit -l 0 && %s ./tuiprof record -o out -- ./target execed", user)).status == 0);
    ASSERT_MATCHES(outcome.err, "locked-memory limit leaves only [0-9]+ KB.*ulimit -l");
    cr_assert_gt(number_in(row_named(run_json("tuiprof report --json out"), "^after_exec"), "children"), 50);
}

Test(limits, a_command_that_gains_privileges_gets_a_notice) {
    require_root();
    const char *user = as_ordinary_user();
    run_ok(
        "cp $(command -v sleep) sleeper && cp $(command -v id) id && chgrp 65533 sleeper id && chmod g+s sleeper id");
    if (!matches(run("%s ./id -g", user).out, "65533") || run("%s ./tuiprof record --backend perf true", user).status)
        cr_skip_test("setgid programs, or ordinary users' perf events, do not work here");
    run_ok("%s ./tuiprof record -o out ./sleeper 1", user);
    ASSERT_MATCHES(run_ok("tuiprof info out 2>&1"), "sleeper was not sampled to its end");
}

Test(limits, several_events_are_kept_apart) {
    require_perf_events();
    build_target(NULL);
    run_ok("tuiprof record -e cpu-clock,page-faults -c 1000000 -o timed -- ./target execed");
    ASSERT_SECONDS(run_json("tuiprof report --json -e cpu-clock timed"), "^after_exec", 0.3);
    run_ok("tuiprof record -e page-faults -c 1 --call-graph fp -o faults -- ./target nothing");
    json_t *faults = run_json("tuiprof report --json faults");
    cr_assert(number_in(faults, "samples") > 10 && number_in(faults, "samples") == number_in(faults, "period"));
}

Test(limits, samples_that_do_not_fit_are_counted) {
    require_perf_events();
    build_target(NULL);
    pid_t target = start_target("spin");
    pid_t recorder = start_recorder("-e cpu-clock -p %d", target);
    kill(recorder, SIGSTOP);
    let_run(target, 0.7);
    kill(recorder, SIGCONT);
    let_run(target, 0.1);
    json_t *report = stop_recorder(recorder);
    cr_assert_gt(number_in(report, "lost"), 100);
    cr_assert_gt(number_in(report, "lost") + number_in(report, "samples"), 650);
}

Test(limits, lost_mappings_are_no_lost_samples) {
    require_perf_events();
    build_target(NULL);
    pid_t target = start_target("mappings 30000");
    pid_t recorder = start_recorder("-e cpu-clock -F 100 --call-graph fp -p %d", target);
    kill(recorder, SIGSTOP);
    write_text("go", "");
    EVENTUALLY(access("done", F_OK) == 0);
    kill(recorder, SIGCONT);
    cr_assert_lt(number_in(stop_recorder(recorder), "lost"), 3000);
}

TEST_BOTH(limits, libraries_take_no_descriptors) {
    build_target(NULL);
    run_ok("mkdir usr && cd usr && gcc -O2 -g -shared -fPIC " PROGRAMS "/live_plugin.c -o plugin && "
           "for at in $(seq 0 149); do cp plugin plugin$at.so; done && "
           "ulimit -n 64 && tuiprof record --backend %s -o ../out -- ../target libraries 150",
           backend);
    json_t *report = run_json("tuiprof report --json out");
    cr_assert_gt(number_in(row_named(report, "^libraries"), "children"), 85);
}

Test(limits, a_precision_or_a_kind_of_core_that_is_refused_gives_way) {
    require_root();
    require_perf_events();
    build_target(NULL);
    build_program("pmu.so", "live_pmu.c", NULL, "-shared -fPIC");
    const char *record =
        "env LD_PRELOAD=$PWD/pmu.so ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0 tuiprof record -o out";
    ASSERT_MATCHES(run("%s -e cycles:ppp ./target execed", record).err, "at precision 1.*\n.*[1-9][0-9]+ samples");
    const char *messages = run("%s -e cycles:P ./target execed", record).err;
    ASSERT_MATCHES(messages, "tuiprof: [1-9][0-9]+ samples");
    ASSERT_LACKS(messages, "precision");
    if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
        cr_skip_test("there is only one CPU");
    run_ok("mkdir -p pmus/big pmus/little && echo 4 >pmus/big/type && echo 10 >pmus/little/type && "
           "echo 0 >pmus/big/cpus && echo 1-4095 >pmus/little/cpus");
    ASSERT_MATCHES(run("unshare -m sh -c 'mount --bind pmus /sys/bus/event_source/devices && "
                       "%s -e cycles taskset 1 ./target execed'",
                       record)
                       .err,
                   "cycles is not sampled on CPUs 1.*\n.*[1-9][0-9]+ samples");
}

static json_t *check_of(json_t *examination, const char *key) {
    return json_object_get(json_object_get(examination, "checks"), key);
}

Test(limits, doctor_agrees_with_what_recording_does) {
    require_ptrace();
    build_program("refuse", "live_refuse.c", NULL, NULL);
    bool has_perf = run("tuiprof record --backend perf true").status == 0;
    cr_assert_str_eq(text_in(run_json("tuiprof doctor --json"), "backend"), has_perf ? "perf" : "ptrace");

    json_t *confined = run_json("./refuse perf tuiprof doctor --json");
    cr_assert_str_eq(text_in(confined, "backend"), "ptrace");
    cr_assert_str_eq(text_in(check_of(confined, "perf_events"), "allowed"), "no");
    ASSERT_MATCHES(text_in(check_of(confined, "seccomp"), "remedy"), "--cap-add PERFMON");
    cr_assert_null(text_in(check_of(confined, "ptrace"), "remedy"));

    struct outcome outcome = run(REFUSE_BOTH " tuiprof doctor");
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.out, "cannot record here.*ptrace and --wall +no +refused by seccomp");
}

Test(limits, a_live_view_that_is_full_of_stacks_stops_and_the_target_runs_on) {
    require_perf_events();
    build_target(NULL);
    uint32_t target = (uint32_t)start_target("spin");
    struct record_options record = {.pids = {&target, 1}};
    struct error error;
    struct load_options load = {0};
    struct session *session = session_start(&(struct session_options){&record, &load}, &error);
    cr_assert(session, "%s", error.text);
    SCOPED(trace_free) struct trace trace;
    trace_init(&trace);
    ARRAY_RESIZE(trace.stacks, LIVE_STACKS, 0);
    session_limit_memory(session, &trace, &(struct sample_filter){0});
    cr_assert_eq(trace.notices.count, 0);
    ARRAY_PUSH(trace.stacks, {0});
    session_limit_memory(session, &trace, &(struct sample_filter){0});
    EVENTUALLY(session_status(session).state == SESSION_STOPPED);
    ASSERT_MATCHES(ARRAY_LAST(trace.notices), "Sampling has stopped");
    session_free(session);
    assert_untouched((pid_t)target);
}
