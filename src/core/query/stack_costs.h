/* The cost of each stack under a sample filter. This is the only step of a query that reads samples: it is kept
 * across toggles and transforms, and when a live profile grows it reads only the new ones. */
#pragma once

#include "core/profile.h"
#include "core/query/query.h"

/* Stacks are kept in depth-first order, so that building a tree reads memory in sequence. A stack's index in that
 * order is its *position*. */
struct ordered_stack {
    uint32_t stack, address;
    uint32_t depth; /* 0 for an outermost one */
    uint32_t end;   /* the position after its last descendant */
};

struct stack_costs {
    ARRAY(struct ordered_stack) order;
    index_array position; /* of each stack in `order` */

    /* By position. */
    ARRAY(struct cost) self;
    /* The weight of a stack and its descendants. A sample that weighs nothing counts 1, so 0 means no samples. */
    ARRAY(uint64_t) subtree_weight;

    struct cost whole; /* of the event, whatever else the filter says */

    struct sample_filter filter;
    size_t samples_read, samples_in_whole;
    uint64_t sample_generation;
};

void stack_costs_free(struct stack_costs *costs);
/* `costs` starts as all zeros, and stays with one trace. */
void stack_costs_update(struct stack_costs *costs, const struct trace *trace, const struct sample_filter *filter);
