/* What the tests of the live samplers share. They record to the file "out". */
#pragma once

#include "support/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Defines a test twice, with `backend` as "perf" and as "ptrace". */
#define TEST_BOTH(suite, name)                                                                                         \
    static void name(const char *backend);                                                                             \
    Test(suite, name##_by_perf) {                                                                                      \
        require_perf_events();                                                                                         \
        name("perf");                                                                                                  \
    }                                                                                                                  \
    Test(suite, name##_by_ptrace) {                                                                                    \
        require_ptrace();                                                                                              \
        name("ptrace");                                                                                                \
    }                                                                                                                  \
    static void name(const char *backend)

/* Runs a command with perf events and ptrace refused. The leak checker needs ptrace itself. */
#define REFUSE_BOTH "ASAN_OPTIONS=exitcode=99:detect_leaks=0 ./refuse both"

/* Skips the test unless we may trace processes that we did not launch. */
void require_ptrace(void);

/* Builds live_target.c as ./target. */
void build_target(const char *flags);
/* Starts it, and waits until it is ready. */
pid_t start_target(const char *mode);
/* Starts `tuiprof record` with these arguments, and waits until it samples. */
PRINTF_LIKE(1, 2) pid_t start_recorder(const char *format, ...);
/* Waits until the process has used this much more CPU time. */
void let_run(pid_t pid, double seconds);
/* Waits until the recording has a folded stack that matches, which no length of time is sure to bring about. */
void await_stack(const char *pattern);
/* Ends a recorder with Ctrl-C, and returns its report. */
json_t *stop_recorder(pid_t recorder);
/* What to put before a command to run it as an ordinary user. Such a command runs tuiprof as ./tuiprof. */
const char *as_ordinary_user(void);

/* The time in and below a function. */
double seconds_in(json_t *report, const char *pattern);
/* Asserts that the process runs, and that none of its threads is traced or stopped. */
void assert_untouched(pid_t pid);
#define ASSERT_NEAR(value, wanted, within)                                                                             \
    cr_assert_float_eq(value, wanted, within, "%s is %f, and should be %f", #value, (double)(value), (double)(wanted))
/* A sampler that polls misplaces what ran while it was held up itself. */
#define ASSERT_SECONDS(report, pattern, wanted) ASSERT_NEAR(seconds_in(report, pattern), wanted, 0.45 * (wanted))
