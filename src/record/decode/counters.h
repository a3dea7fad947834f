/* Sampled reads: a sample that carries the running totals of its event, or of each event in its group, stands for what
 * each has counted since the last. All zeros is a table with no totals. */
#pragma once

#include "core/base/intern.h"
#include "record/decode/sample.h"

struct counter {
    uint64_t id;
    int32_t tid; /* 0 where threads share the total */
    uint64_t total;
};

struct counters {
    ARRAY(struct counter) rows;
    struct intern table;
};

struct counter_growth {
    uint64_t id;
    uint64_t growth;
};

void counters_free(struct counters *counters);
/* Consumes the next value in sample->counts, which must have ids. False if there is none. */
bool counters_next(struct counters *counters, const struct perf_event_attr *attributes, struct perf_sample *sample,
                   struct counter_growth *next);
