/* Compares two profiles. They are joined into one, whose functions are matched by name, so that one query, with its
 * transforms, serves both sides and a key means the same on each.
 *
 *     diff_join(&joined, &before, &after, error);
 *     diff_init(&diff, &joined);
 *     diff_update(&diff, &query);
 *     tree_model_init(&tree, NULL, &diff, SHAPE_CALLERS, ORDER_BY_SELF, DIFF_ABSOLUTE); */
#pragma once

#include "core/query/analysis.h"

/* Fills a profile fresh from profile_init, which needs neither of the others afterwards. It holds the events that both
 * have, twice: first with BEFORE's samples, then under the same names with AFTER's. Times on both sides start
 * together. What is matched has AFTER's name, file and module. There is no machine code. Its notices are those on the
 * comparison itself. Fails if the two measure nothing in common. */
bool diff_join(struct profile *joined, const struct profile *before, const struct profile *after, struct error *error);

/* The joined profile's metadata: "1.250 s". */
#define METADATA_ELAPSED(side) ((side) == DIFF_BEFORE ? "elapsed before" : "elapsed after")
/* The same, for that side's METADATA_INTERVAL. */
#define METADATA_SIDE_INTERVAL(side) ((side) == DIFF_BEFORE ? "longest interval before" : "longest interval after")

/* A query on a joined profile chooses among the events below this. */
static inline uint32_t diff_event_count(const struct profile *joined) {
    return (uint32_t)joined->trace.events.count / DIFF_SIDES;
}

/* How many runs a side has: at least 1. Its weights are divided by that, so that its costs are those of one run. */
static inline size_t diff_run_count(const struct profile *joined, enum diff_side side) {
    size_t count = 0;
    ARRAY_EACH (run, joined->trace.runs)
        count += run->is_after == (side == DIFF_AFTER);
    return count;
}

struct diff {
    struct analysis sides[DIFF_SIDES];
    struct diff_totals totals;
    /* Of all samples that count: the mean weight, and by what factor unequal weights raise the variance of a sum. */
    double mean_weight[DIFF_SIDES], dispersion[DIFF_SIDES];
    double most_variance[DIFF_SIDES]; /* per unit of weight; infinite unless the side is of a heap */
};

void diff_init(struct diff *diff, const struct profile *joined);
void diff_free(struct diff *diff);
/* Applies `query`, which is copied, to both sides. False if it was cancelled, as for analysis_update. */
bool diff_update(struct diff *diff, const struct query *query, struct progress progress);

/* `costs` are a row's self costs, or its totals. */
struct diff_change diff_change(const struct diff *diff, const struct cost costs[DIFF_SIDES], enum diff_measure measure);
