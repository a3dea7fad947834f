/* Follows the target's threads and children by looking at /proc, and tells which have run and which are blocked. The
 * target notices nothing of it. */
#pragma once

#include "record/live/procfs.h"
#include "record/live/sampler.h"
#include "record/live/weights.h"

enum thread_state {
    THREAD_RUNNABLE, /* on a processor, or queued for one */
    THREAD_BLOCKED,
    THREAD_ZOMBIE,
    THREAD_GONE, /* the next look removes it */
};

struct watched_process {
    int32_t pid;
    bool whole; /* else only the threads that the user named */
    bool has_new_threads;
    uint32_t thread_count;
    uint64_t layout; /* changes with an exec */
    uint64_t mappings_hash, mappings_due;
};

/* The ptrace sampler's notes on a thread. */
struct stop_account {
    uint64_t asked_at, turns_when_asked, preemptions;
    uint32_t refusals; /* in a row */
    bool is_asked;
};

/* The notes that waits.h keeps on a thread. */
struct wait_account {
    uint64_t settled_at;
    struct schedule settled;
    uint32_t blocked_stack, running_stack; /* NONE if it is not blocked, and before its first sample */
    uint64_t blocked, preempted;           /* not in the trace yet */
    int64_t unsampled_cpu;
};

struct watched_thread {
    int32_t tid;
    struct watched_process *process;
    int schedule_file, state_file; /* -1 where they are opened for each reading */
    bool is_before_exec;
    char name[THREAD_NAME_BYTES];
    enum thread_state state;
    struct schedule schedule;
    uint64_t looked_at; /* a look passes over some of many idle threads */
    bool has_moved;     /* it ran between its last two looks, or is new */
    uint64_t moved_at;
    uint32_t stack_bytes; /* how much of its stack to copy; 0 for the usual */
    struct stop_account stop;
    struct weights weights;
    struct wait_account wait;
};

struct roster {
    struct inspector *inspector;
    bool tells_tracker; /* of names, execs and mappings, because no kernel records do */
    ARRAY(struct watched_thread *) threads;
    struct map thread_of_tid;
    struct map strangers; /* children from before we attached */
    int kept_descriptors; /* those below this number stay open */
    uint64_t interval, began, looked_at, due, looks;
    uint64_t gap; /* between the last two looks */
};

/* `interval` is the mean time between looks. Whether it succeeds or not, the roster is to be freed. */
bool roster_init(struct roster *roster, const struct sampling *sampling, uint64_t interval, bool tells_tracker,
                 struct error *error);
void roster_free(struct roster *roster);

/* Brings the threads up to date, and sets when the next look is due. False once all have ended. */
bool roster_look(struct roster *roster, bool at_idle_ones_too);
/* Adds a notice if the looks came much more seldom than they were meant to. */
void roster_note_lateness(const struct roster *roster);
/* Looks again at one thread's state. */
void roster_read_state(struct roster *roster, struct watched_thread *thread);
/* False if it has gone. */
bool roster_read_schedule(const struct watched_thread *thread, struct schedule *schedule);
/* With `tells_tracker`, reads the process's mappings: unless `at_once`, only as often as that stays cheap. True if
 * they have changed. */
bool roster_read_mappings(struct roster *roster, struct watched_process *process, bool at_once);
/* NULL if it is not followed. */
struct watched_thread *roster_find(const struct roster *roster, int32_t tid);
/* The tracker's record of a thread. */
struct task *roster_task(struct roster *roster, const struct watched_thread *thread);
