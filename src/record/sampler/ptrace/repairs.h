/* Makes good what a stop did to a system call. To the kernel a stop is a signal: the call may fail with EINTR, return a
 * short count, or go on as restart_syscall, which a seccomp filter may kill. Where it must not be stopped again
 * meanwhile, the thread stays traced until the call is done. */
#pragma once

#include "record/sampler/host/host.h"

enum repair_kind {
    REPAIR_REPEAT,   /* it failed, and is made again */
    REPAIR_CONTINUE, /* the rest of its bytes are moved by more calls, whose counts are added up */
    REPAIR_RENUMBER, /* the restart_syscall that it is about to enter is turned back into it */
    /* Adding up counts takes us alive. So a thread that needed it stays traced while it makes only a few transfers, and
     * is not stopped within them. */
    REPAIR_AVOID,
};

enum stop_place {
    STOP_AT_CALL, /* its entry or exit */
    STOP_AS_ASKED,
    STOP_FOR_SIGNAL, /* or for job control */
};

struct repair {
    int32_t tid;
    enum repair_kind kind;
    struct stopped_thread original; /* for REPAIR_CONTINUE, its result grows */
    bool has_entered;
    unsigned failures, calls; /* in a row; since repair_allows_stop */
    bool is_abandoned;        /* it is to end at the next stop */
};

/* Whether the call's purpose is to wait. */
bool call_is_wait(long number);
/* Whether a stop at this call has surely not cut it short. */
bool call_is_unharmed(const struct system_call *call);
/* The kernel drops such a signal as it is sent, but not while the thread is traced. */
bool signal_is_ignored(int32_t tid, int signal);

/* Each is for a stopped thread, and is true if that is to run on to its next system-call stop, or else be detached.
 * *signal is one that it is about to take, or 0; they clear one that it would have ignored untraced. */
bool repair_begin(struct repair *repair, int32_t tid, const struct stopped_thread *thread, int *signal);
bool repair_advance(struct repair *repair, const struct stopped_thread *thread, enum stop_place place, int *signal);
/* Whether the thread may be asked to stop now. Call it about as often as samples are due. */
bool repair_allows_stop(struct repair *repair);
