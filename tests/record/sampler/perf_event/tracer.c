/* The tracer's orders, in sequences that only a delay brings about in a recording. */
#include "record/sampler/perf_event/tracer.h"

#include "core/base/clock.h"
#include "record/process/procfs.h"
#include "support/live.h"

SCRATCH_SUITE(tracer);

Test(tracer, holds_a_thread_again_after_a_missed_interrupt) {
    require_perf_events();
    require_ptrace();
    run_ok("mkfifo go");
    pid_t pid = start("sh -c ': >ready; read line <go; while :; do :; done'");
    EVENTUALLY(access("ready", F_OK) == 0 && procfs_read_stat(pid).state == 'S');
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGRTMIN);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    struct tracer *tracer =
        tracer_start(&(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}, NULL);
    struct order hold = {pid, ORDER_HOLD, .least_period = 10 * MILLISECOND};
    struct stack_capture capture = {0};
    tracer_order(tracer, hold);
    tracer_order(tracer, (struct order){pid, ORDER_INTERRUPT});
    EVENTUALLY(tracer_take(tracer, UINT64_MAX, &capture));
    cr_assert_eq(capture.kind, CAPTURE_MISSED);

    tracer_order(tracer, hold);
    write_text("go", "\n");
    EVENTUALLY(tracer_take(tracer, UINT64_MAX, &capture) && capture.kind != CAPTURE_MISSED);
    cr_assert_eq(capture.kind, CAPTURE_STACK);
    cr_assert_geq(capture.period, hold.least_period);

    tracer_stop(tracer);
    tracer_free(tracer);
    buffer_free(&capture.copy.bytes);
    assert_untouched(pid);
}
