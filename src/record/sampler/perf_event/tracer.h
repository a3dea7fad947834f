/* A thread that stops others for as long as it takes to copy their stacks, and does nothing else, so that they never
 * wait for unwinding or a file.
 *
 * A held thread has a perf event of its own, the trigger, which sends it a signal on each overflow in user mode. The
 * signal comes to us instead, so the thread stops at that very instruction, and within a system call only by skid. */
#pragma once

#include "record/sampler/launch/child.h"
#include "record/sampler/proc/stack_copy.h"

#include <linux/perf_event.h>

enum order_kind {
    ORDER_HOLD,
    ORDER_ADJUST,    /* new figures, if it is still held */
    ORDER_INTERRUPT, /* stop it once, now, and let it go */
    ORDER_LET_GO,    /* at its next stop */
};

struct order {
    int32_t tid;
    enum order_kind kind;
    struct stack_extent extent;
    uint64_t least_period;   /* of the trigger, in events */
    uint64_t least_interval; /* the same, in nanoseconds of the thread's CPU time */
};

enum capture_kind {
    CAPTURE_STACK,
    CAPTURE_MISSED,     /* it was in a system call, or too many copies were waiting */
    CAPTURE_LET_GO,     /* as ordered, or it has ended */
    CAPTURE_UNSUITABLE, /* it is not held, or no longer, since it might notice */
    CAPTURE_REFUSED,    /* ptrace is not allowed */
};

struct stack_capture {
    int32_t tid;
    enum capture_kind kind;
    uint64_t time, resumed_at;
    uint64_t period, held_since; /* 0 unless the trigger stopped it */
    struct stack_copy copy;
};

struct tracer;

/* `event` is what the triggers count. The caller must have SIGRTMIN blocked. NULL if no thread can be started. */
struct tracer *tracer_start(const struct perf_event_attr *event, struct child *child);
/* Leaves every thread as it was found, without waking those that wait. Captures can still be taken afterwards. */
void tracer_stop(struct tracer *tracer);
void tracer_free(struct tracer *tracer);

void tracer_order(struct tracer *tracer, struct order order);
/* Replaces `capture` with the oldest one, if that is from before `time`. Its memory is kept to serve again. */
bool tracer_take(struct tracer *tracer, uint64_t time, struct stack_capture *capture);
