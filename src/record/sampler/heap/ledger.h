/* Keeps the sampled blocks that each process holds, and held at its peak, and turns them into the four events. */
#pragma once

#include "record/process/tracker.h"

enum heap_event {
    HEAP_EVENT_BYTES,
    HEAP_EVENT_COUNT,
    HEAP_EVENT_PEAK,
    HEAP_EVENT_LIVE,
    HEAP_EVENTS,
};

extern const struct heap_event_row {
    const char *name;
    enum unit unit;
} heap_events[HEAP_EVENTS];

struct sampled_block {
    uint64_t time;  /* which no other block has */
    uint64_t bytes; /* of all the blocks that it stands for */
    uint32_t stack;
    int32_t tid;
    uint32_t thread_name;
    bool is_told_live, is_told_peak; /* the trace has a holding for it */
};

/* What all processes share. All zeros but for the first is a fresh one. */
struct ledgers {
    struct tracker *tracker;
    struct pool thread_names;
    uint64_t random;
    uint64_t bytes;           /* that the running processes hold */
    uint64_t first_time;      /* of the heap's size */
    struct heap_size pending; /* the row that is being made; its time is 0 if there is none */
};

/* One process's, between execs. All zeros but for the first two is a fresh one. */
struct ledger {
    struct ledgers *all;
    int32_t pid;
    ARRAY(struct sampled_block) held;
    struct map held_at_time;
    ARRAY(struct sampled_block) freed_since_peak; /* of those that were held then */
    uint64_t bytes, peak_bytes, peak_time;
    bool has_news;
};

struct sampled_allocation {
    uint64_t time, size, interval;
    uint32_t stack;
    int32_t tid;
    const char *thread_name;
};

void ledger_allocate(struct ledger *ledger, const struct sampled_allocation *allocation);
void ledger_release(struct ledger *ledger, uint64_t allocated_at, uint64_t time);
/* Brings the trace's holdings up to date. It takes time in proportion to the blocks. */
void ledger_tell(struct ledger *ledger);
/* Tells what the process held at its end, which then leaves the heap's size unless `time` is 0. Frees the ledger. */
void ledger_close(struct ledger *ledger, uint64_t time);

/* Adds the pending row of the heap's size. */
void ledgers_tell_size(struct ledgers *all, uint64_t now);
void ledgers_free(struct ledgers *all);
