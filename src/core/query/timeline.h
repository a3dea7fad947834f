/* Each thread's cost over time. It applies the query without its time and thread filters, since it is what the user
 * chooses those from. As a live profile grows it reads only the new samples. */
#pragma once

#include "core/query/analysis.h"

enum {
    TIMELINE_BINS = 1024,
};

/* A thread's row of the timeline: one tid; or one name, where the format has no tids. */
struct lane {
    uint32_t thread; /* its latest row, and so its latest name */
    struct cost cost;
    /* Only those from its first sample to its last, since there may be thousands of short-lived threads. */
    size_t first_bin;
    ARRAY(double) bins;
    struct lane *states; /* where the event has states: the bins of each, by enum run_state; else NULL */
};

struct timeline {
    struct time_span span; /* of all the profile's samples; zeros if they have no times */
    ARRAY(struct lane) lanes;
    index_array lane_of_thread;

    unsigned bin_shift; /* a bin is 2 to this power nanoseconds, from span.first on */
    struct map lane_table;
    struct query query;       /* without times and threads */
    struct analysis analysis; /* of `query`, only while that leaves stacks out */
    bool *counting;           /* by stack; NULL if all count */
    size_t samples_read, resolutions_read;
    uint64_t sample_generation;
};

void timeline_init(struct timeline *timeline, const struct profile *profile);
void timeline_free(struct timeline *timeline);
/* `known` is NULL, or an analysis that is up to date with the profile; where it counts the same, it saves work.
 * False if it was cancelled; nothing may then be asked of it until it has been updated again. */
bool timeline_update(struct timeline *timeline, const struct query *query, const struct analysis *known,
                     struct progress progress);

/* The exact cost of each lane within the filter's times. `stacks` is NULL, or marks some of the stacks that count, to
 * take those alone. The caller frees the result. */
struct cost *timeline_lane_costs(const struct timeline *timeline, const struct sample_filter *filter,
                                 const bool *stacks);
/* Whether the filter's tids and thread names let the lane through. The caller frees it. */
bool *timeline_chosen_lanes(const struct timeline *timeline, const struct sample_filter *filter);
