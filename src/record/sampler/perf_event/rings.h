/* The kernel's ring buffers, one for each CPU, merged by time and read where they lie. */
#pragma once

#include "core/base/error.h"
#include "record/decode/decoder.h"

struct ring {
    int cpu;
    int descriptor; /* an idle event on ourselves: it owns the ring, and so outlives any thread of the target */
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    uint64_t tail, settled, head;
};

/* A ring that has records to be read. */
struct ring_turn {
    uint64_t time; /* of the next one */
    struct ring *ring;
};

struct rings {
    ARRAY(struct ring) each;
    ARRAY(struct ring_turn) heap; /* the earliest first */
    size_t bytes;                 /* of each ring's data */
    uint8_t *unwrapped;
};

/* Takes `wanted_bytes` for each, or as much as the locked-memory limit allows, down to `least_bytes`. Both are powers
 * of two. Whether it succeeds or not, they are to be closed. */
bool rings_open(struct rings *rings, size_t wanted_bytes, size_t least_bytes, struct error *error);
void rings_close(struct rings *rings);

/* Waits until one is a quarter full, or `other` hangs up. `other` may be -1. */
void rings_wait(const struct rings *rings, int other, uint64_t nanoseconds);
/* Passes on, in time order, the records that nothing earlier can still arrive for. `layout` is any event's
 * attributes. */
void rings_drain(struct rings *rings, const struct perf_event_attr *layout,
                 void (*consume)(void *context, const struct perf_record *record, int cpu), void *context);

/* A descriptor, or -1 with errno set. Every event that shares a ring must use the one clock that this sets. */
int perf_event_open_on(struct perf_event_attr *attributes, int target, int cpu, unsigned long flags);
