/* --wall with ptrace. The scheduler's totals give a thread's time in the queue, and what is left of its life was
 * blocked. Polls say where it blocks, and stops where it is queued. */
#pragma once

#include "record/sampler/proc/waits.h"

struct stop_report {
    uint32_t stack;
    struct schedstat schedstat; /* while it was stopped */
    uint64_t time;
    uint64_t weight; /* of the sample that was added */
    uint64_t queued; /* how long it had been, if it was when we asked it to stop */
};

/* Call it after each poll of the poller. */
void off_cpu_account(struct waits *waits);
/* Call the first while the thread is stopped, and the second once its stack is known. */
void off_cpu_note_owner(struct waits *waits, struct polled_thread *stopped);
void off_cpu_note_stop(struct waits *waits, struct polled_thread *thread, const struct stop_report *stop);
/* Takes a last poll, and accounts for each thread's time up to it. */
void off_cpu_finish(struct waits *waits);
