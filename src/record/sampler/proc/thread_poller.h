/* Follows the target's threads and children by polling /proc, and tells which have run and which are blocked. The
 * target notices nothing of it. */
#pragma once

#include "record/process/procfs.h"
#include "record/sampler/proc/stack_copy.h"
#include "record/sampler/proc/wait_account.h"
#include "record/sampler/sampler.h"

enum thread_state {
    THREAD_RUNNABLE, /* on a CPU, or queued for one */
    THREAD_BLOCKED,
    THREAD_ZOMBIE,
    THREAD_GONE, /* the next poll removes it */
};

struct polled_process {
    int32_t pid;
    bool whole; /* else only the threads that the user named */
    bool has_new_threads;
    uint32_t thread_count;
    uint64_t layout; /* changes with an exec */
    uint64_t mappings_hash, mappings_due;
};

/* The ptrace sampler's notes on a thread. */
struct stop_account {
    uint64_t asked_at, preemptions;
    struct schedstat when_asked;
    uint64_t not_before; /* a deep stack is taken less often */
    uint32_t refusals;   /* in a row */
    bool is_asked;
};

struct polled_thread {
    int32_t tid;
    struct polled_process *process;
    int schedstat_file, state_file; /* -1 where they are opened for each reading */
    bool is_before_exec;
    char name[THREAD_NAME_BYTES];
    enum thread_state state;
    int cpu; /* that it last ran on */
    struct schedstat schedstat;
    uint64_t polled_at; /* where many threads are idle, a poll reads only some of them */
    bool has_run;       /* it ran between its last two polls, or is new */
    uint64_t ran_at;
    struct stack_extent extent;
    struct stop_account stop;
    struct cpu_attribution attribution;
    int32_t inner_tid; /* in its own PID namespace; 0 until that is needed */
    struct wait_account wait;
    struct switch_account switches;
    struct poll_account polls;
};

struct thread_poller {
    struct inspector *inspector;
    bool tells_tracker; /* of names, execs and mappings, because no kernel records do */
    ARRAY(struct polled_thread *) threads;
    struct map thread_of_tid;
    struct map earlier_children; /* children from before we attached */
    int kept_descriptors;        /* those below this number stay open */
    uint64_t interval, began, polled_at, due, polls;
    uint64_t gap; /* between the last two polls */
};

/* `interval` is the mean time between polls. Whether it succeeds or not, the poller is to be freed. */
bool poller_init(struct thread_poller *poller, const struct sampling *sampling, uint64_t interval, bool tells_tracker,
                 struct error *error);
void poller_free(struct thread_poller *poller);

/* Brings the threads up to date, and sets when the next poll is due. False once all have ended. */
bool poller_poll(struct thread_poller *poller, bool at_idle_ones_too);
/* For a caller that learns of threads in another way, in place of poller_poll. The first only starts a poll and sets
 * when the next is due. A thread may be added though it has gone. */
void poller_schedule(struct thread_poller *poller);
struct polled_thread *poller_add(struct thread_poller *poller, int32_t pid, int32_t tid);
void poller_remove(struct thread_poller *poller, struct polled_thread *thread);
/* Adds a notice if the polls came much more seldom than they were meant to. */
void poller_note_lateness(const struct thread_poller *poller);
/* Reads again one thread's state. */
void poller_read_state(struct thread_poller *poller, struct polled_thread *thread);
/* False if it has gone. */
bool poller_read_schedstat(const struct polled_thread *thread, struct schedstat *schedstat);
/* With `tells_tracker`, reads the process's mappings: unless `at_once`, only as often as that stays cheap. True if
 * they have changed. */
bool poller_read_mappings(struct thread_poller *poller, struct polled_process *process, bool at_once);
/* NULL if it is not followed. */
struct polled_thread *poller_find(const struct thread_poller *poller, int32_t tid);
/* The tracker's record of a thread. */
struct task *poller_task(struct thread_poller *poller, const struct polled_thread *thread);
