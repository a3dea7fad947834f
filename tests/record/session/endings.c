/* However a recording ends, the file opens and an attached process runs on. */
#include "support/live.h"

#include "record/process/procfs.h"

#include <fcntl.h>
#include <sys/stat.h>

SCRATCH_SUITE(endings);

TEST_BOTH(endings, signals_finish_the_file) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    build_target(NULL);
    pid_t target = start_target("spin");
    for (size_t at = 0; at < COUNT_OF(signals); at++) {
        pid_t recorder = start_recorder("--backend %s -p %d", backend, target);
        let_run(target, 0.3);
        kill(recorder, signals[at]);
        cr_assert_eq(finish(recorder), 0);
        struct outcome report = run("tuiprof report out");
        ASSERT_MATCHES(report.out, "spins");
        ASSERT_LACKS(report.err, "ends early");
        assert_untouched(target);
    }
}

TEST_BOTH(endings, a_killed_recorder_leaves_what_it_had_written) {
    build_target(NULL);
    pid_t target = start_target("spin");
    pid_t recorder = start_recorder("--backend %s -p %d", backend, target);
    await_stack("spins");
    kill(recorder, SIGKILL);
    finish(recorder);
    struct outcome report = run("tuiprof report out");
    cr_assert_eq(report.status, 0);
    ASSERT_MATCHES(report.out, "spins");
    ASSERT_MATCHES(report.err, "ends early");
    assert_untouched(target);
}

Test(endings, a_full_disk_gives_an_error_and_a_readable_file) {
    require_root();
    require_perf_events();
    if (run("mkdir small && unshare -m mount -t tmpfs none small").status != 0)
        cr_skip_test("file systems cannot be mounted here");
    build_target(NULL);
    pid_t target = start_target("spin");
    struct outcome outcome = run("unshare -m sh -c 'mount -t tmpfs -o size=12k none small && "
                                 "tuiprof record -F 2000 -o small/out -p %d; status=$?; cp small/out .; exit $status'",
                                 target);
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.err, "cannot write small/out: No space left.*until then is in the file");
    cr_assert_gt(number_in(run_json("tuiprof report --json out"), "samples"), 0);
    assert_untouched(target);
}

Test(endings, a_failed_start_harms_no_earlier_recording) {
    require_ptrace();
    write_text("out", "earlier");
    cr_assert_eq(run("tuiprof record -o out -- ./absent").status, 127);
    cr_assert_eq(
        run("ulimit -f 0; TMPDIR=/none tuiprof record -o out -- true 2>&1 | grep -q 'cannot write out'").status, 0);
    cr_assert_str_eq(run_ok("ls -A; cat out"), "out\nearlier");
    run_ok("tuiprof record -o out -- true");
    cr_assert_str_eq(run_ok("cat out.old; stat -c %%a out"), "earlier600\n");
}

TEST_BOTH(endings, a_launched_command_ends_with_the_recording) {
    build_target(NULL);
    run("tuiprof record --backend %s --duration 0.3 -o out -- sh -c 'echo $$ >pid; exec ./target spin'", backend);
    cr_assert_neq(kill((pid_t)strtol(read_file("pid", NULL), NULL, 10), 0), 0);
    cr_assert_eq(run("tuiprof record --backend %s -- sh -c 'kill -ABRT $$'", backend).status, 128 + SIGABRT);
    cr_assert_eq(run("env --ignore-signal=CHLD tuiprof record --backend %s -- sh -c 'exit 5'", backend).status, 5);
}

static void expect_whole(const char *path) {
    struct outcome report = run("tuiprof report %s", path);
    ASSERT_MATCHES(report.out, "after_exec");
    ASSERT_LACKS(report.err, "ends early|damaged");
}

Test(endings, a_file_that_is_removed_meanwhile_comes_back) {
    require_ptrace();
    build_target(NULL);
    const char *awaits = "./target execed; until [ -e in/out ]; do sleep 0.01; done";
    run_ok("mkdir in && tuiprof record -o in/out -- sh -c '%s; rm -r in'", awaits);
    expect_whole("in/out");

    struct outcome outcome =
        run("rm in/*; tuiprof record -o in/out -- sh -c '%s; tuiprof record -q -o in/out true'", awaits);
    ASSERT_MATCHES(outcome.err, "written to in/out.1,");
    expect_whole("in/out.1");
    ASSERT_MATCHES(run_ok("tuiprof info in/out"), "command +true");

    outcome = run("rm in/*; tuiprof record -o in/out -- sh -c '%s; : >in/out'", awaits);
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.err, "another program wrote over in/out");
}

TEST_BOTH(endings, a_stalled_output_holds_up_neither_the_target_nor_ctrl_c) {
    build_target(NULL);
    pid_t target = start_target("spin");
    cr_assert(mkfifo("pipe", 0600) == 0);
    int pipe = open("pipe", O_RDWR | O_NONBLOCK);
    while (write(pipe, "full", 4) > 0)
        continue;
    pid_t recorder = start("tuiprof record --backend %s -F 1000 -p %d -o - >pipe 2>messages", backend, target);
    EVENTUALLY(procfs_status_number(recorder, "Threads") >= 4);
    let_run(target, 0.8);
    int status;
    EVENTUALLY(kill(recorder, SIGINT) == 0 && waitpid(recorder, &status, WNOHANG) == recorder);
    assert_untouched(target);
    cr_assert_neq(status, 0);
}
