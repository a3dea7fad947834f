/* Processes by name. */
#include "support/live.h"

SCRATCH_SUITE(process_names);

Test(process_names, every_process_of_a_name_is_attached_to) {
    require_perf_events();
    const char *name = kept(text_format("a long server name %d", getpid()));
    build_target("");
    run_ok("cp target '%s' && cp target '%s2'", name, name);
    pid_t pids[3];
    for (size_t at = 0; at < COUNT_OF(pids); at++) {
        unlink("ready");
        pids[at] = start("'./%s%s' spin", name, at == 2 ? "2" : "");
        EVENTUALLY(access("ready", F_OK) == 0);
    }
    kill(pids[2], SIGSTOP);
    pid_t recorder = start_recorder("-p '%s'", name);
    let_run(pids[0], 0.05);
    let_run(pids[1], 0.05);
    stop_recorder(recorder);
    ASSERT_MATCHES(run_ok("tuiprof info out"), " and 1 more\n");
    json_t *threads = run_json("tuiprof report --json --sort thread --pid '%s' out", name);
    row_named(threads, kept(text_format(" %d$", pids[0])));
    row_named(threads, kept(text_format(" %d$", pids[1])));
    ASSERT_MATCHES(run_ok("cd / && tuiprof --duration 0.05 '%s'", name), " and 1 more:");

    struct outcome outcome = run("tuiprof record -p '%s3'", name);
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.err, kept(text_format("is named %s3", name)));
    ASSERT_MATCHES(run("tuiprof report --pid other out").err, "no process named other");
}
