/* Shares a thread's CPU time among samples that were taken by the wall clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The scheduler's running totals. A running thread's lag by up to a scheduler tick. */
struct schedstat {
    uint64_t cpu, queued; /* nanoseconds */
    uint64_t timeslices;  /* how often it was given a CPU */
};

struct cpu_attribution {
    struct schedstat last; /* at the last sample */
    uint64_t last_time;
    bool is_newborn;
    /* Of the samples that came after a sleep. */
    int64_t count, mean, debt;
};

/* A newborn thread is one that started during the recording. */
struct cpu_attribution cpu_attribution_start(const struct schedstat *schedstat, uint64_t now, bool is_newborn);
/* The weight of a sample taken now, in a poll that came `gap` after the one before. */
uint64_t cpu_attribution_take(struct cpu_attribution *attribution, const struct schedstat *schedstat, uint64_t now,
                              uint64_t gap);
