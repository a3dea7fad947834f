/* What samples measure: events, costs and times. These are plain values, which refer to no profile. */
#pragma once

#include "core/base/memory.h"

/* Saved recordings hold these values: add new ones at the end. */
enum unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
};

struct event {
    char *name;
    enum unit unit;
    uint64_t divisor; /* a weight over this is in `unit`; above 1 only where weights are fractional */
    bool is_held;     /* its samples may yet be removed: see core/holdings.h */
};

struct cost {
    uint64_t weight; /* the sum of periods, which percentages are of */
    uint64_t samples;
};

static inline void cost_add(struct cost *sum, struct cost more) {
    sum->weight += more.weight;
    sum->samples += more.samples;
}

static inline void cost_subtract(struct cost *sum, struct cost less) {
    sum->weight -= less.weight;
    sum->samples -= less.samples;
}

static inline struct cost cost_times(struct cost cost, uint64_t factor) {
    return (struct cost){cost.weight * factor, cost.samples * factor};
}

static inline bool cost_is_zero(struct cost cost) {
    return !(cost.weight | cost.samples);
}

static inline double cost_percent(struct cost part, struct cost whole) {
    return whole.weight ? 100 * ((double)part.weight / (double)whole.weight) : 0;
}

/* The earliest and latest sample times. Both are 0 where samples have no times. */
struct time_span {
    uint64_t first, last;
};

/* The most that the heaps of all running processes held together, from this time until the next row's. */
struct heap_size {
    uint64_t time, bytes;
};

/* The span, made to hold the time unless that is unknown. */
static inline struct time_span time_span_hold(struct time_span span, uint64_t time) {
    return (struct time_span){LESSER(span.first - 1, time - 1) + 1, GREATER(span.last, time)}; /* 0 wraps around */
}
