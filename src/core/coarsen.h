/* Keeps a live trace within a memory limit, by giving up the exact times of old samples and the ids of old threads. */
#pragma once

#include "core/profile.h"
#include "core/query/query.h"

enum {
    LIVE_SAMPLE_ROWS = 1 << 22, /* about 30 MB */
    LIVE_THREAD_ROWS = 1 << 14,
    LIVE_STACKS = 1 << 23, /* no merging of stacks would leave the totals exact, so sampling stops at this many */
};

/* Once there are more than `most_rows` rows, merges all but the newest quarter of that: runs of one track and stack
 * become one row, at their mean time. Every total stays exact. It cannot leave fewer rows than there are distinct
 * tracks and stacks; if those are too many, it waits until the rows have doubled. */
void trace_coarsen(struct trace *trace, size_t most_rows);

/* Once there are more than `most_rows` rows of threads, merges the first `retired` ones, to which no later sample will
 * refer. A thread keeps its id if a later row has it too, if the filter names it, or if it is among the heaviest;
 * the rest become one row for each name. Returns by how much the rows after the retired ones have moved up. */
struct thread_extent trace_coarsen_threads(struct trace *trace, struct thread_extent retired,
                                           const struct sample_filter *chosen, size_t most_rows);
