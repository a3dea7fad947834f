/* The cost of each stack under a sample filter. This is the only step of a query that reads samples: it is kept
 * across toggles and transforms, and when a live profile grows it reads only the new ones. */
#pragma once

#include "core/base/progress.h"
#include "core/profile.h"
#include "core/query/query.h"

/* Stacks are kept in depth-first order, so that building a tree reads memory in sequence. A stack's index in that
 * order is its *position*. */
struct ordered_stack {
    uint32_t stack, address;
    uint32_t depth; /* 0 for an outermost one */
    uint32_t end;   /* the position after its last descendant */
};

struct stack_sums {
    struct sample_filter filter;
    /* The cost of all stacks before each position, and then of all. A subtree is a range of positions, so its cost is
     * a difference of two. While samples are being read, each holds the cost of just the stack before it. */
    ARRAY(struct cost) before;
    bool is_summed;
    size_t samples_read;
    uint64_t version; /* changes with the costs */
};

struct stack_costs {
    ARRAY(struct ordered_stack) order;
    index_array position;    /* of each stack in `order` */
    ARRAY(bool) is_on_stack; /* by address. The unwinder also leaves some that it passed over */
    struct stack_sums now;
    struct stack_sums earlier; /* under the filter before, for an undo */
    struct cost whole;         /* of the event, whatever else the filter says */
    uint64_t sample_generation;
};

void stack_costs_free(struct stack_costs *costs);
/* `costs` starts as all zeros, and stays with one trace. False if it was cancelled; it may then be updated again. */
bool stack_costs_update(struct stack_costs *costs, const struct trace *trace, const struct sample_filter *filter,
                        const struct progress *progress);

static inline struct cost stack_costs_between(const struct stack_costs *costs, size_t first, size_t end) {
    struct cost cost = costs->now.before.items[end];
    cost_subtract(&cost, costs->now.before.items[first]);
    return cost;
}

static inline struct cost stack_costs_self(const struct stack_costs *costs, size_t position) {
    return stack_costs_between(costs, position, position + 1);
}

/* Of the stack and its descendants. */
static inline struct cost stack_costs_total(const struct stack_costs *costs, size_t position) {
    return stack_costs_between(costs, position, costs->order.items[position].end);
}
