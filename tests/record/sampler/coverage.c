/* A recording holds the CPU time that the kernel counted, or says that it does not. */
#include "support/live.h"

#include "record/sampler/perf_event/cgroup.h"

#define SHORT_PROCESSES "sh -c 'for i in $(seq 1500); do /bin/true; done; times >times'"

SCRATCH_SUITE(coverage);

static double percent_held(void) {
    json_t *held = json_object_get(run_json("tuiprof report --json out"), "coverage");
    return json_is_null(held) ? -1 : json_number_value(held);
}

/* The share of what the shell's `times` gave, which is two lines such as "0m1.25s 0m0.50s". */
static double true_percent(void) {
    double seconds = strtod(run_ok("tr 'ms' '  ' <times | awk '{ sum += $2 + $4 } END { print sum }'"), NULL);
    return number_in(run_json("tuiprof report --json -e cpu-clock out"), "period") / 1e7 / seconds;
}

static void require_own_cgroup(void) {
    require_root();
    require_perf_events();
    OWNED char *folder = cgroup_create();
    if (!folder)
        cr_skip_test("a command gets no cgroup of its own here");
    cgroup_remove(folder);
}

Test(coverage, short_processes_are_sampled_through_a_cgroup) {
    require_own_cgroup();
    ASSERT_LACKS(run("tuiprof record -e cpu-clock -o out -- " SHORT_PROCESSES).err, "holds");
    cr_assert_gt(true_percent(), 70);
}

Test(coverage, the_cgroup_goes_and_what_outlives_the_command_goes_back) {
    require_own_cgroup();
    run_ok("tuiprof record -o out -- sh -c 'cat /proc/self/cgroup >inside; sleep 100 & echo $! >pid' >/dev/null 2>&1");
    ASSERT_MATCHES(read_file("inside", NULL), "tuiprof-[0-9]+");
    cr_assert_str_eq(run_ok("cat /proc/$(cat pid)/cgroup; kill $(cat pid)"), read_file("/proc/self/cgroup", NULL));
    cr_assert_null(cgroup_find(run_ok("grep tuiprof inside | cut -d: -f3 | tr -d '\\n'"), &(struct error){0}));
}

Test(coverage, a_process_that_leaves_the_cgroup_is_still_sampled) {
    require_own_cgroup();
    build_target(NULL);
    OWNED char *elsewhere = cgroup_create();
    run("tuiprof record -e cpu-clock -o out -- sh -c 'echo $$ >%s/cgroup.procs; exec ./target clock'", elsewhere);
    cgroup_remove(elsewhere);
    cr_assert_gt(seconds_in(run_json("tuiprof report --json out"), "^reads_the_clock"), 0.3);
}

TEST_BOTH(coverage, what_is_missing_is_told) {
    const char *user = as_ordinary_user();
    struct outcome outcome =
        run("%s ./tuiprof record --backend %s -e cpu-clock -o out -- " SHORT_PROCESSES, user, backend);
    if (outcome.status != 0)
        cr_skip_test("ordinary users cannot use %s here", backend);
    if (true_percent() > 70) {
        cr_assert_gt(percent_held(), 55);
        return;
    }
    ASSERT_MATCHES(outcome.err, "holds [0-9]+% of the command's CPU time.*too short.*root");
    ASSERT_NEAR(percent_held(), true_percent(), 10);
    ASSERT_MATCHES(run_ok("tuiprof report out"), "# The profile holds [0-9]+%");
}

TEST_BOTH(coverage, an_attached_shells_short_children_are_told) {
    pid_t shell = start("sh -c 'while :; do /bin/true; done'");
    start_recorder("--backend %s -e cpu-clock -F 20 -p %d", backend, shell);
    EVENTUALLY(percent_held() >= 0 && percent_held() < 85);
}

TEST_BOTH(coverage, a_whole_profile_raises_no_alarm) {
    build_target(NULL);
    /* The child is from before we attach, and so is no part of the target. */
    pid_t target = start("sh -c './target timed 30000 & echo $! >pid; exec ./target spin'");
    EVENTUALLY(access("ready", F_OK) == 0);
    pid_t recorder = start_recorder("--backend %s -p %d", backend, target);
    let_run(target, 0.8);
    stop_recorder(recorder);
    run_ok("kill $(cat pid)");
    ASSERT_LACKS(read_file("messages", NULL), "holds");
    cr_assert_gt(percent_held(), 85);
}
