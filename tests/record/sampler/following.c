/* Both samplers follow threads, processes and code as they come and go. */
#include "support/live.h"

#include "core/profile.h"
#include "record/formats/load.h"
#include "record/process/procfs.h"

SCRATCH_SUITE(following);

static void assert_whole_stacks(json_t *report, const char *function) {
    cr_assert_gt(number_in(row_named(report, function), "children"), 90);
    cr_assert_leq(number_in(report, "truncated"), number_in(report, "samples") / 20);
}

TEST_BOTH(following, threads_forks_and_execs) {
    build_target(NULL);
    cr_assert_eq(run("tuiprof record --backend %s -e cpu-clock -o out -- ./target family", backend).status, 7);
    json_t *report = run_json("tuiprof report --json out");
    ASSERT_SECONDS(report, "^in_thread", 0.3);
    ASSERT_SECONDS(report, "^in_fork", 0.4);
    ASSERT_SECONDS(report, "^after_exec", 0.3);
    assert_whole_stacks(run_json("tuiprof report --json --comms worker out"), "^in_thread");
}

TEST_BOTH(following, an_exec_by_another_thread_than_the_main_one) {
    if (text_equal(backend, "ptrace") && matches(run("TSAN_OPTIONS=help=1 tuiprof --version").err, "ThreadSanitizer"))
        cr_skip_test("ThreadSanitizer holds back the signal that ends a blocked PTRACE_SEIZE");
    build_target(NULL);
    run_ok("tuiprof record --backend %s -F 1000 -e cpu-clock -o out -- ./target thread_execs 100", backend);
    ASSERT_SECONDS(run_json("tuiprof report --json out"), "^after_exec", 0.3);
}

TEST_BOTH(following, a_library_at_a_closed_ones_address) {
    build_target(NULL);
    build_program("first.so", "live_plugin.c", NULL, "-shared -fPIC -DWORK_NAME=work_a");
    build_program("second.so", "live_plugin.c", NULL, "-shared -fPIC -DWORK_NAME=work_b");
    run_ok("tuiprof record --backend %s -e cpu-clock -o out -- ./target plugins >addresses", backend);
    cr_assert_str_eq(run_ok("sort -u addresses | wc -l"), "1\n");
    json_t *report = run_json("tuiprof report --json out");
    ASSERT_SECONDS(report, "^work_a", 0.6);
    ASSERT_SECONDS(report, "^work_b", 0.3);
}

TEST_BOTH(following, a_main_thread_that_exits) {
    build_target(NULL);
    pid_t target = start_target("leaderless");
    pid_t recorder = start_recorder("--backend %s -e cpu-clock -p %d", backend, target);
    write_text("leave", "");
    EVENTUALLY(procfs_status_number(target, "VmSize") < 0);
    let_run(target, 0.6);
    cr_assert_gt(seconds_in(stop_recorder(recorder), "^spins"), 0.3);

    recorder = start_recorder("--backend %s -p %d", backend, target);
    await_stack("spins");
    assert_whole_stacks(stop_recorder(recorder), "^spins");
}

TEST_BOTH(following, a_binary_that_was_replaced) {
    const char *user = as_ordinary_user(); /* who cannot use /proc/PID/map_files */
    build_target(NULL);
    build_program("other", "live_target.c", NULL, "-DSPIN_NAME=impostor");
    pid_t target = start("%s ./target spin", user);
    EVENTUALLY(access("ready", F_OK) == 0);
    run_ok("mv other target");
    pid_t recorder = start("%s ./tuiprof record --backend %s -o out -p %d 2>messages", user, backend, target);
    await_stack("spins|impostor");
    json_t *report = stop_recorder(recorder);
    kill(target, SIGKILL);
    assert_whole_stacks(report, "^spins");
}

TEST_BOTH(following, other_mount_and_pid_namespaces) {
    require_root();
    if (run("unshare -mpf true").status != 0)
        cr_skip_test("namespaces cannot be made here");
    build_target(NULL);
    pid_t outer = start("unshare -mpf --kill-child sh -c 'mkdir inside && mount -t tmpfs none inside && "
                        "mv target inside && exec inside/target spin'");
    EVENTUALLY(access("ready", F_OK) == 0);
    pid_t target = (pid_t)strtol(run_ok("cat /proc/%d/task/%d/children", outer, outer), NULL, 10);
    cr_assert_eq(procfs_status_number(target, "NSpid"), 1);
    pid_t recorder = start_recorder("--backend %s -p %d", backend, target);
    await_stack("spins");
    assert_whole_stacks(stop_recorder(recorder), "^spins");
}

TEST_BOTH(following, a_thousand_threads) {
    build_target(NULL);
    pid_t target = start_target("spin 1000");
    pid_t recorder = start_recorder("--backend %s -p %d", backend, target);
    await_stack("spins");
    assert_whole_stacks(stop_recorder(recorder), "^spins");
    cr_assert_neq(access("woken", F_OK), 0);
    assert_untouched(target);
}

TEST_BOTH(following, only_the_named_thread) {
    build_target(NULL);
    pid_t target = start_target("spin 1");
    long idle = strtol(run_ok("ls /proc/%d/task | grep -vx %d", target, target), NULL, 10);
    EVENTUALLY(matches(run_ok("cat /proc/%ld/status", idle), "State:\tS"));
    pid_t recorder = start_recorder("--backend %s -t %ld", backend, idle);
    let_run(target, 0.1);
    cr_assert_eq(number_in(stop_recorder(recorder), "samples"), 0);

    recorder = start_recorder("--backend %s -p %ld", backend, idle);
    await_stack("spins");
    assert_whole_stacks(stop_recorder(recorder), "^spins");
    ASSERT_MATCHES(read_file("messages", NULL), "is a thread of process .* use -t");
}

TEST_BOTH(following, a_stopped_process_stays_so_and_an_exit_ends_the_recording) {
    build_target(NULL);
    pid_t target = start_target("spin");
    kill(target, SIGSTOP);
    waitpid(target, NULL, WUNTRACED);
    pid_t recorder = start_recorder("--backend %s -p %d", backend, target);
    sleep_seconds(0.1);
    ASSERT_MATCHES(run_ok("cat /proc/%d/status", target), "State:\tT");
    kill(target, SIGCONT);
    await_stack("spins");
    kill(target, SIGTERM);
    cr_assert_eq(finish(recorder), 0);
    cr_assert_eq(finish(target), 128 + SIGTERM);
    ASSERT_MATCHES(read_file("messages", NULL), "is stopped.*kill -CONT");
    assert_whole_stacks(run_json("tuiprof report --json out"), "^spins");
}

static size_t count_descriptors(pid_t pid) {
    return strtoul(run_ok("ls /proc/%d/fd | wc -l", pid), NULL, 10);
}

TEST_BOTH(following, thousands_of_forks_and_threads_leak_nothing) {
    build_target(NULL);
    pid_t recorder = start_recorder("--backend %s -- ./target churn 1000", backend);
    EVENTUALLY(access("ready", F_OK) == 0);
    size_t descriptors = count_descriptors(recorder);
    while (access("done", F_OK) != 0 && waitpid(recorder, NULL, WNOHANG) == 0)
        sleep_seconds(0.05);
    cr_assert_leq(count_descriptors(recorder), descriptors + 16);
    kill(recorder, SIGTERM);
    cr_assert_eq(finish(recorder), 128 + SIGTERM); /* the command's, and not a leak checker's */
    json_t *report = run_json("tuiprof report --json out");
    cr_assert_gt(number_in(report, "samples"), 0);
    if (geteuid() == 0) /* its time is nearly all in the kernel */
        cr_assert_gt(number_in(row_named(report, "^churn"), "children_samples"), 0);
}

TEST_BOTH(following, programs_that_ran_once_are_closed_and_can_run_again) {
    build_target(NULL);
    write_text("build", "await() { until [ -e $1 -o ! -e build ]; do sleep 0.05; done; }\n"
                        "cp target first; ./first execed; await many\n"
                        "for at in $(seq 100); do cp target copy$at; ./copy$at timed 12; done >/dev/null; touch ran\n"
                        "await again; ./first deep 3\n");
    pid_t recorder = start_recorder("--backend %s -e cpu-clock -- sh build", backend);
    size_t descriptors = count_descriptors(recorder);
    write_text("many", "");
    EVENTUALLY(access("ran", F_OK) == 0);
    EVENTUALLY(count_descriptors(recorder) < descriptors + 75);
    write_text("again", "");
    cr_assert_eq(finish(recorder), 0);
    json_t *report = run_json("tuiprof report --json out");
    cr_assert_gt(json_array_size(rows_named(report, "^timed$")), 60);
    ASSERT_SECONDS(report, "^after_exec", 0.3);
    assert_whole_stacks(run_json("tuiprof report --json --comms first out"), "^main$");
    ASSERT_MATCHES(run_ok("tuiprof annotate out descends"), "call");
}

/* The recorder learns of the first run only once the program is gone. */
Test(following, a_program_that_was_deleted_comes_back) {
    require_perf_events();
    build_target(NULL);
    write_text("build",
               "until [ -e go -o ! -e build ]; do sleep 0.02; done; cp target app; ./app timed 30; rm app; touch gone\n"
               "until [ -e again -o ! -e build ]; do sleep 0.02; done; cp target app; ./app execed; ./app execed\n");
    pid_t recorder = start_recorder("-e cpu-clock --call-graph fp -- sh build");
    kill(recorder, SIGSTOP);
    write_text("go", "");
    EVENTUALLY(access("gone", F_OK) == 0);
    kill(recorder, SIGCONT);
    await_stack("app\\+0x");
    write_text("again", "");
    cr_assert_eq(finish(recorder), 0);
    ASSERT_SECONDS(run_json("tuiprof report --json out"), "^after_exec", 0.6);
}

/* The recorder drops the rows of threads that it has written. */
Test(following, a_file_keeps_every_one_of_thousands_of_processes) {
    require_perf_events();
    build_target(NULL);
    pid_t recorder = start_recorder("-e page-faults:u -c 12 --call-graph fp -- ./target churn 1200");
    while (access("done", F_OK) != 0 && waitpid(recorder, NULL, WNOHANG) == 0)
        sleep_seconds(0.05);
    kill(recorder, SIGTERM);
    finish(recorder);
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    struct error error;
    cr_assert(load_profile(&(char *){kept(text_copy("out"))}, 1, &(struct load_options){0}, &profile, &error));
    const struct trace *trace = &profile.trace;
    ARRAY_EACH (notice, trace->notices)
        ASSERT_LACKS(*notice, "damaged");
    SCOPED(map_free) struct map pids = {0};
    size_t misplaced = 0;
    SAMPLES_EACH (sample, trace->samples) {
        uint32_t thread = trace->tracks.items[sample->track].thread;
        uint32_t address = trace->stacks.items[sample->stack].address;
        uint64_t recorded = 0;
        map_put(&pids, (uint32_t)trace->threads.items[thread].pid, 0);
        misplaced += !trace_recorded_address(trace, thread, address, &recorded) || recorded >> 32 == 0;
    }
    cr_assert(pids.entries.count > 1200 || trace->lost, "%zu processes", pids.entries.count);
    cr_assert_eq(misplaced, 0);
    cr_assert(trace->threads.count > 2500 || trace->lost, "too few for any to be dropped");
}

Test(following, a_cgroup_and_the_processes_that_come_and_go_in_it) {
    require_root();
    require_perf_events();
    require_tool("findmnt");
    const char *mount = run("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out;
    const char *name = kept(text_format("tuiprof-test-%d", getpid()));
    build_target(NULL);
    pid_t outsider = start_target("spin");
    if (!*mount || run("grep -q 'cgroup .*perf_event' /proc/mounts").status == 0 ||
        run("mkdir %s/%s", mount, name).status != 0)
        cr_skip_test("no cgroup can be made here");
    struct outcome outcome =
        run("group=%s/%s; tuiprof record -e cpu-clock -o relative --cgroup /%s & "
            "tuiprof record -e cpu-clock -o full --cgroup $group & "
            "for try in $(seq 500); do [ -e relative -a -e full ] || sleep 0.02; done; "
            "sh -c \"echo \\$\\$ >$group/cgroup.procs && exec ./target family\"; rmdir $group; wait",
            mount, name, name);
    kill(outsider, SIGKILL);
    for (int at = 0; at < 2; at++) {
        json_t *report = run_json("tuiprof report --json %s", at ? "full" : "relative");
        cr_assert_eq(json_array_size(rows_named(report, "^spins")), 0, "%s", outcome.err);
        ASSERT_SECONDS(report, "^in_thread", 0.3);
        ASSERT_SECONDS(report, "^after_exec", 0.3);
    }
}

TEST_BOTH(following, a_library_that_is_overwritten_and_loaded_again) {
    build_target(NULL);
    build_program("first.so", "live_plugin.c", NULL, "-shared -fPIC -DWORK_NAME=work_a");
    build_program("second.so", "live_plugin.c", NULL, "-shared -fPIC -DWORK_NAME=work_b");
    run_ok("tuiprof record --backend %s -e cpu-clock -o out -- ./target reloads", backend);
    json_t *report = run_json("tuiprof report --json out");
    ASSERT_SECONDS(report, "^work_a", 0.4);
    ASSERT_SECONDS(report, "^work_b", 0.4);
}
