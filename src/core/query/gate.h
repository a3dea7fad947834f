/* Decides whether a run's cost has grown, for continuous integration. docs/ci.md gives the method. */
#pragma once

#include "core/query/tree_model.h"

/* Costs are weights of one run. */
struct gate {
    double limit_percent, growth_percent;
    size_t runs[DIFF_SIDES];
    double noise_percent; /* the growth that the runs' spread can explain; negative with one run a side */
    bool failed;
    bool grew_alike;   /* as it does when the machine has slowed down */
    index_array grown; /* the rows whose self cost grew most, the largest growth first */
};

/* `tree` is in absolute costs, ordered by self, and both its sides have some cost. */
struct gate gate_judge(const struct tree_model *tree, double limit_percent);
void gate_free(struct gate *gate);

/* In a caller tree: the caller through which most of a row's change in self cost came, or NONE. */
uint32_t gate_main_caller(struct tree_model *tree, uint32_t row);
