#include "core/query/diff.h"

#include <math.h>

/* In standard deviations. Two would flag one row in twenty of a profile compared with its own repeat. */
static const double noise_limit = 3;

void diff_init(struct diff *diff, const struct profile *joined) {
    *diff = (struct diff){0};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        analysis_init(&diff->sides[side], joined);
}

void diff_free(struct diff *diff) {
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        analysis_free(&diff->sides[side]);
}

static void measure_weights(struct diff *diff, enum diff_side side) {
    double squares = 0;
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(&diff->sides[side]);
    while (sample_walk_next(&walk))
        squares += (double)walk.cost.weight * (double)walk.cost.weight / (double)GREATER(walk.cost.samples, 1);
    struct cost total = analysis_total(&diff->sides[side]);
    diff->mean_weight[side] = (double)total.weight / (double)GREATER(total.samples, 1);
    diff->dispersion[side] = total.weight ? squares / (diff->mean_weight[side] * (double)total.weight) : 1;
}

/* A heap's sample of w bytes has a variance of at most w times the interval, and none where every block is taken. */
static double most_variance(const struct profile *joined, const struct event *event, enum diff_side side) {
    const char *interval = trace_metadata(&joined->trace, METADATA_SIDE_INTERVAL(side));
    double bytes = interval ? fmax(strtod(interval, NULL) - 1, 0) : INFINITY;
    if (bytes > 0 && event->unit != UNIT_BYTES)
        return INFINITY;
    return bytes * (double)event->divisor / (double)diff_run_count(joined, side);
}

bool diff_update(struct diff *diff, const struct query *query, struct progress progress) {
    const struct profile *joined = diff->sides[DIFF_BEFORE].profile;
    uint32_t events = diff_event_count(joined);
    SCOPED(query_free) struct query own = query_copy(query);
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        own.filter.event = own.filter.event % events + side * events;
        diff->sides[side].progress = progress;
        if (!analysis_update(&diff->sides[side], &own))
            return false;
        measure_weights(diff, side);
        diff->most_variance[side] = most_variance(joined, &joined->trace.events.items[own.filter.event], side);
        const char *elapsed = trace_metadata(&joined->trace, METADATA_ELAPSED(side));
        diff->totals.elapsed[side] = elapsed ? (uint64_t)llround(fmin(fmax(strtod(elapsed, NULL), 0), 1e9) * 1e9) : 0;
        diff->totals.sides[side] = analysis_total(&diff->sides[side]);
    }
    diff->totals.event = joined->trace.events.items[own.filter.event];
    return true;
}

/* The variance of a row's cost per unit of weight: its mean sample weight, raised where weights vary. */
static double unit_variance(const struct diff *diff, const struct cost costs[DIFF_SIDES], enum diff_side side) {
    if (diff->mean_weight[side] == 0)
        side = side == DIFF_BEFORE ? DIFF_AFTER : DIFF_BEFORE;
    struct cost cost = costs[side];
    double mean = cost.weight && cost.samples ? (double)cost.weight / (double)cost.samples : diff->mean_weight[side];
    return fmin(mean * diff->dispersion[side], diff->most_variance[side]);
}

/* Sample counts are taken as Poisson, and shares as binomial, around the one value that both sides would have if
 * nothing had changed. */
struct diff_change diff_change(const struct diff *diff, const struct cost costs[DIFF_SIDES],
                               enum diff_measure measure) {
    uint64_t before = costs[DIFF_BEFORE].weight;
    uint64_t after = costs[DIFF_AFTER].weight;
    if (!before && !after)
        return (struct diff_change){0, false};
    double values[DIFF_SIDES];
    double unit_variances[DIFF_SIDES];
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        double whole = measure == DIFF_SHARES ? (double)GREATER(analysis_total(&diff->sides[side]).weight, 1) : 1;
        values[side] = (double)costs[side].weight / whole;
        unit_variances[side] = unit_variance(diff, costs, side) / whole;
    }
    /* The pooled estimate weights each side by its precision. This is that estimate times the sum of unit variances. */
    double variance =
        values[DIFF_BEFORE] * unit_variances[DIFF_AFTER] + values[DIFF_AFTER] * unit_variances[DIFF_BEFORE];
    double amount = after >= before ? (double)(after - before) : -(double)(before - after);
    if (measure == DIFF_SHARES) {
        variance *= fmax(0, 1 - variance / (unit_variances[DIFF_BEFORE] + unit_variances[DIFF_AFTER]));
        amount = values[DIFF_AFTER] - values[DIFF_BEFORE];
    }
    return (struct diff_change){measure == DIFF_SHARES ? 100 * amount : amount,
                                fabs(amount) > noise_limit * sqrt(variance)};
}
