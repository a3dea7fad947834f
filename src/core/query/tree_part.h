/* The call tree of a range of stacks. A large tree is built in several such parts at once, and these are then joined.
 * All parts take their nodes from the tree's array, in blocks that they are given between rounds of work. */
#pragma once

#include "core/query/call_tree.h"
#include "core/query/frame_filter.h"

enum {
    BLOCK_NODES = 1 << 10,
};

/* What all parts share. */
struct tree_plan {
    struct call_tree *tree;
    const struct profile *profile;
    const struct stack_costs *costs;
    struct frame_filter filter;
    const bool *admitted; /* by module */
    bool foresees_costs;  /* every sample counts for every frame shown above it, as in most queries */
};

struct tree_part {
    uint32_t first, next, end; /* positions */
    index_array blocks;        /* the first node of each */
    size_t node_count;         /* how many of the blocks' nodes are in use */
    size_t nodes_wanted;       /* the most that one stack has needed */

    /* Its share of the tree's fields, which is whole once `next` is at the end. */
    struct cost total, truncated;
    struct key_total *totals;
    struct cost *module_costs;

    struct part_walk *walk;
};

struct tree_part tree_part_start(const struct tree_plan *plan, uint32_t first, uint32_t end);
void tree_part_free(struct tree_part *part);
/* Takes in up to `count` more stacks, or as many as its blocks have room for. */
void tree_part_advance(struct tree_part *part, size_t count);

/* Node 0 of a part is its root. */
static inline uint32_t tree_part_node(const struct tree_part *part, size_t number) {
    return part->blocks.items[number / BLOCK_NODES] + (uint32_t)(number % BLOCK_NODES);
}

/* Keeps the heavier stack, and of equal ones the first. */
static inline void call_node_enter(struct call_node *node, const struct stack_costs *costs, uint32_t position) {
    if (node->entry == NONE || position == NONE) {
        node->entry = LESSER(node->entry, position);
        return;
    }
    uint64_t known = stack_costs_total(costs, node->entry).weight;
    uint64_t weight = stack_costs_total(costs, position).weight;
    if (weight > known || (weight == known && position < node->entry))
        node->entry = position;
}

static inline void key_total_weigh(struct key_total *total, uint32_t node, uint64_t weight) {
    if (weight >= total->heaviest_weight) {
        total->heaviest_weight = weight;
        total->heaviest_node = node;
    }
}
