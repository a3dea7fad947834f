/* What a thread does while time passes, and what it waits for. Saved recordings hold the enums' values: add new ones at
 * the end. */
#pragma once

#include "core/cost.h"

#define WALL_EVENT_NAME "wall-clock"

enum run_state {
    STATE_RUNNING,
    STATE_OFF_CPU,  /* one of the next two; the recording does not say which */
    STATE_RUNNABLE, /* queued for a CPU */
    STATE_BLOCKED,
    STATE_COUNT,
};

static inline const char *run_state_name(enum run_state state) {
    static const char *const names[STATE_COUNT] = {"running", "off-cpu", "runnable", "blocked"};
    return names[state];
}

/* The states that a thread's time is split into. */
static const enum run_state known_states[] = {STATE_RUNNING, STATE_RUNNABLE, STATE_BLOCKED};

struct state_costs {
    struct cost of[STATE_COUNT];
};

enum wait_kind {
    WAIT_NONE, /* the thread is not blocked, or the recording tells nothing of waits */
    WAIT_UNKNOWN,
    WAIT_LOCK,
    WAIT_DISK,  /* a file, a page fault, or any wait that no signal could end */
    WAIT_EVENT, /* what a thread without work waits for: a condition, a socket, a timer, a child */
    WAIT_KIND_COUNT,
};

/* To which stack blocked time is charged. These are flags; with neither, it is the stack that waited. */
enum {
    CHARGE_TO_WAIT = 1,   /* one more frame, innermost, says what was waited for */
    CHARGE_TO_HOLDER = 2, /* a wait for a lock goes to its holder's stack, or is marked where that is unknown */
    CHARGE_FLAGS = CHARGE_TO_WAIT | CHARGE_TO_HOLDER,
};

/* All zeros is none. */
struct wait {
    enum wait_kind kind;
    uint32_t stacks[CHARGE_FLAGS]; /* by the flags, less 1 */
};

/* The module of the frames that are not code, but name a wait. Each has a label. */
#define WAIT_MODULE_NAME "[waiting]"

static inline bool wait_equal(const struct wait *first, const struct wait *second) {
    return memcmp(first, second, sizeof *first) == 0;
}

/* For a wait that moves to another trace, in which `stacks` gives each stack's index. */
static inline struct wait wait_renumbered(struct wait wait, const uint32_t *stacks) {
    for (size_t at = 0; wait.kind && at < CHARGE_FLAGS; at++)
        wait.stacks[at] = stacks[wait.stacks[at]];
    return wait;
}
