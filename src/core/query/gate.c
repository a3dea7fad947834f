#include "core/query/gate.h"

#include <math.h>

enum {
    MOST_GROWN_ROWS = 5,
};

/* What Student's t exceeds once in 200 times. That is half the rate of false alarms that we allow, since the costs of
 * runs have a longer tail than a normal distribution. */
static double student_limit(size_t freedom) {
    static const double few[] = {63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355};
    double n = (double)freedom;
    /* The Cornish-Fisher expansion, to its third term. */
    return freedom <= COUNT_OF(few) ? few[freedom - 1] : 2.576 + 4.917 / n + 8.835 / (n * n) + 12.14 / (n * n * n);
}

/* Of the runs' distances from their mean. */
static double sum_of_squares(const struct analysis *side, const struct run *runs, size_t count) {
    OWNED double *parts = memory_zeroed(count, sizeof *parts);
    double mean = 0;
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(side);
    while (sample_walk_next(&walk)) {
        uint32_t run = runs_find(runs, count, walk.sample->time);
        if (run != NONE) {
            parts[run] += (double)walk.cost.weight;
            mean += (double)walk.cost.weight;
        }
    }
    double squares = 0;
    for (size_t run = 0; run < count; run++)
        squares += pow(parts[run] * (double)count - mean, 2); /* the weights were divided by the count */
    return squares;
}

static double noise(const struct diff *diff, const size_t counts[DIFF_SIDES]) {
    const struct run *runs = diff->sides[DIFF_BEFORE].profile->trace.runs.items;
    double squares = 0;
    double least_deviation = 0;
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; runs += counts[side++]) {
        squares += sum_of_squares(&diff->sides[side], runs, counts[side]);
        /* Short runs may all get the same number of samples, and are still not known to within one. */
        least_deviation = fmax(least_deviation, diff->mean_weight[side] * (double)counts[side] / 2);
    }
    size_t freedom = counts[DIFF_BEFORE] + counts[DIFF_AFTER] - 2;
    double deviation = fmax(sqrt(squares / (double)freedom), least_deviation);
    return deviation *
           fmax(1, student_limit(freedom) * sqrt(1 / (double)counts[DIFF_BEFORE] + 1 / (double)counts[DIFF_AFTER]));
}

/* Most of the cost is in rows that grew, and no row's share has moved by much of what the growth could move it. */
static bool grew_alike(const struct tree_model *tree, double growth_percent) {
    struct branch root = tree_model_row(tree, ROOT_ROW);
    double notable_points = 100 * growth_percent / (100 + growth_percent) / 5;
    double steady_percent = 0;
    for (uint32_t index = root.first_child; index < root.first_child + root.child_count; index++) {
        const struct row_change *row = tree_model_change(tree, index);
        struct diff_change share = diff_change(tree->diff, row->self, DIFF_SHARES);
        if (share.significant && fabs(share.amount) > notable_points)
            return false;
        double percent = cost_percent(row->self[DIFF_BEFORE], tree->diff->totals.sides[DIFF_BEFORE]);
        steady_percent += row->self_change.amount <= 0 && percent >= 1 ? percent : 0;
    }
    return steady_percent < 25;
}

/* The row that grew most, and then those that matter beside it. */
static index_array find_grown(const struct tree_model *tree) {
    struct branch root = tree_model_row(tree, ROOT_ROW);
    index_array grown = {0};
    for (uint32_t row = root.first_child; row < root.first_child + root.child_count && grown.count < MOST_GROWN_ROWS;
         row++) {
        struct diff_change change = tree_model_change(tree, row)->self_change;
        if (change.amount > 0 &&
            (!grown.count ||
             (change.significant && change.amount >= tree_model_change(tree, ROOT_ROW)->total_change.amount / 20)))
            ARRAY_PUSH(grown, row);
    }
    return grown;
}

struct gate gate_judge(const struct tree_model *tree, double limit_percent) {
    double before = (double)tree->diff->totals.sides[DIFF_BEFORE].weight;
    struct gate gate = {limit_percent, 100 * tree_model_change(tree, ROOT_ROW)->total_change.amount / before,
                        .noise_percent = -1};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        gate.runs[side] = diff_run_count(tree->diff->sides[side].profile, side);
    if (gate.runs[DIFF_BEFORE] + gate.runs[DIFF_AFTER] > 2)
        gate.noise_percent = 100 * noise(tree->diff, gate.runs) / before;
    gate.failed = gate.growth_percent > fmax(limit_percent, gate.noise_percent);
    if (gate.growth_percent > limit_percent) {
        gate.grew_alike = grew_alike(tree, gate.growth_percent);
        gate.grown = find_grown(tree);
    }
    return gate;
}

void gate_free(struct gate *gate) {
    ARRAY_FREE(gate->grown);
}

uint32_t gate_main_caller(struct tree_model *tree, uint32_t row) {
    struct branch opened = tree_model_open(tree, row);
    double whole = tree_model_change(tree, row)->self_change.amount;
    for (uint32_t caller = opened.first_child; caller < opened.first_child + opened.child_count; caller++)
        if (whole != 0 && tree_model_change(tree, caller)->self_change.amount / whole > 0.5)
            return caller;
    return NONE;
}
