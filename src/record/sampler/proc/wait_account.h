/* What --wall notes on each thread. */
#pragma once

#include "record/sampler/proc/cpu_attribution.h"
#include "record/sampler/proc/known_sites.h"

/* For both samplers: see waits.h. */
struct wait_account {
    struct wait_site site; /* where it was seen blocked */
    uint64_t seen_at;      /* 0 unless that wait still lasts, for all we know */
    uint64_t timeslices;   /* its count in that wait */
    int64_t unsampled_cpu;
    struct imputation unseen;
};

enum switch_phase {
    PHASE_UNKNOWN, /* before its first record */
    PHASE_RUNNING,
    PHASE_PREEMPTED,
    PHASE_WAITING, /* blocked, or woken and still queued: the records do not tell */
};

struct ended_wait {
    struct wait_site site; /* without a stack if it was not seen */
    uint64_t end, unpaid;
    uint64_t woken;     /* beside that: its end, if it was seen queued */
    uint64_t paid;      /* while it lasted */
    uint64_t lead;      /* the CPU time since the wait before */
    uint64_t preempted; /* on the way in or out */
    bool is_doubtful;   /* records were lost, so it may have been several */
};

/* For perf_event/switches.h. */
struct switch_account {
    enum switch_phase phase;
    uint64_t began, since;         /* the phase; and its part that is not accounted for */
    uint64_t trusted_at;           /* when it was last known that no record of it was lost */
    uint64_t woke_at, lead, burst; /* the last two are its CPU time since it last woke, and was last switched in */
    uint64_t ran, recent_preemption, preempted, preempted_before_wait;

    known_sites known;
    uint64_t seen_woken_at;
    uint32_t sampled_stack; /* or NONE */
    uint64_t sampled_at, holder_seen_at, next_poll;

    ARRAY(struct ended_wait) ended; /* until a reading says how much of them was in the queue */
    struct ended_wait last;
    struct stratum_key last_stratum;
    uint64_t cpu_at_start;
    uint64_t queued;           /* of the scheduler's total: how much is accounted for */
    uint64_t reading, read_at; /* of that total; `read_at` is 0 once it is used */
};

/* For ptrace/off_cpu.h. */
struct poll_account {
    uint64_t settled_at, polled_at, observed_at;
    struct schedstat settled;
    int64_t blocked, queued; /* not accounted for */
    uint64_t in_seen_wait;   /* not in the trace yet */
    uint64_t opening_claim;
    int64_t voluntary_switches; /* at its last stop */
    bool shares_our_cpu, has_waiters, has_ended;
    int32_t owner; /* of its mutex, while that thread's stack is being taken; or 0 */
};
