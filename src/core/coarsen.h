/* Keeps a live trace's samples within a memory limit, by giving up the exact times of old ones. */
#pragma once

#include "core/trace.h"

/* With their counts, 128 MiB. */
enum {
    LIVE_SAMPLE_ROWS = 1 << 22,
};

/* Once there are more than `most_rows` rows, merges all but the newest quarter of that: runs of one track and stack
 * become one row, at their mean time. Every total stays exact. It cannot leave fewer rows than there are distinct
 * tracks and stacks; if those are too many, it waits until the rows have doubled. */
void trace_coarsen(struct trace *trace, size_t most_rows);
