/* Shares a thread's CPU time among samples that were taken by the wall clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The scheduler's running totals. A running thread's lag by up to a scheduler tick. */
struct schedule {
    uint64_t cpu, queued; /* nanoseconds */
    uint64_t turns;       /* how often it was given a processor */
};

struct weights {
    struct schedule last; /* at the last sample */
    uint64_t last_time;
    bool is_newborn;
    /* Of the samples that came after a sleep. */
    int64_t count, mean, debt;
};

/* A newborn thread is one that started during the recording. */
struct weights weights_start(const struct schedule *schedule, uint64_t now, bool is_newborn);
/* The weight of a sample taken now, in a look that came `gap` after the one before. */
uint64_t weights_take(struct weights *weights, const struct schedule *schedule, uint64_t now, uint64_t gap);
