#include "support/live.h"

#include "core/base/buffer.h"
#include "record/process/procfs.h"
#include "record/sampler/target.h"

#include <time.h>

void require_ptrace(void) {
    int64_t scope = procfs_kernel_setting("yama/ptrace_scope", 0);
    if (ptrace_is_filtered() || scope > (geteuid() == 0 ? 2 : 0))
        cr_skip_test("ptrace is restricted here");
}

void build_target(const char *flags) {
    build_program("target", "live_target.c", NULL, flags);
}

pid_t start_target(const char *mode) {
    pid_t pid = start("./target %s", mode);
    EVENTUALLY(access("ready", F_OK) == 0);
    return pid;
}

pid_t start_recorder(const char *format, ...) {
    SCOPED(buffer_free) struct buffer words = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&words, format, arguments);
    va_end(arguments);
    unlink("out");
    pid_t pid = start("tuiprof record -o out %s 2>messages", buffer_text(&words));
    while (access("out", F_OK) != 0) {
        cr_assert(waitpid(pid, NULL, WNOHANG) == 0, "it did not start: %s", read_file("messages", NULL));
        sleep_seconds(0.005);
    }
    return pid;
}

static double cpu_seconds(pid_t pid) {
    clockid_t clock = 0;
    struct timespec spent = {0};
    cr_assert(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &spent) == 0);
    return (double)spent.tv_sec + (double)spent.tv_nsec / 1e9;
}

void let_run(pid_t pid, double seconds) {
    double end = cpu_seconds(pid) + seconds;
    EVENTUALLY(cpu_seconds(pid) >= end);
}

void await_stack(const char *pattern) {
    const char *stacks = "";
    for (int tries = 0; !matches(stacks, pattern); tries++) {
        cr_assert(tries < 150, "/%s/ is not in %s", pattern, stacks);
        sleep_seconds(tries ? 0.2 : 0);
        stacks = run("tuiprof export --format folded -o - out").out;
    }
}

json_t *stop_recorder(pid_t recorder) {
    kill(recorder, SIGINT);
    cr_assert_eq(finish(recorder), 0, "%s", read_file("messages", NULL));
    return run_json("tuiprof report --json out");
}

const char *as_ordinary_user(void) {
    run_ok("cp '%s' tuiprof && chmod 777 .", TUIPROF);
    if (geteuid() != 0)
        return "";
    require_tool("setpriv");
    return "setpriv --reuid=65534 --regid=65534 --clear-groups";
}

double seconds_in(json_t *report, const char *pattern) {
    return number_in(row_named(report, pattern), "children") / 100 * number_in(report, "period") / 1e9;
}

void assert_untouched(pid_t pid) {
    cr_assert_eq(waitpid(pid, NULL, WNOHANG), 0, "the target has ended");
    const char *status = run_ok("cat /proc/%d/task/*/status | grep -E '^(State|TracerPid)'", pid);
    ASSERT_MATCHES(status, "TracerPid:\t0");
    ASSERT_LACKS(status, "TracerPid:\t[1-9]|State:\t[tT]");
}
