/* The top-down call tree of a query, with frames merged by key, and each key's totals. An inlined function is an
 * ordinary child. */
#pragma once

#include "core/query/keys.h"
#include "core/query/stack_costs.h"
#include "core/query/terms.h"

struct call_node {
    struct cost self;
    struct cost total; /* zero for a spare node, or where transforms left it nothing: views skip those */
    uint32_t key;
    uint32_t parent, first_child, next_sibling;
    uint32_t next_of_key; /* the list has every node with this key and any cost, and some spare ones */
    uint32_t entry;       /* the position, in stack_costs, of the heaviest stack into it; NONE without cost */
    uint8_t frames;       /* FRAME_ flags */
    uint8_t listed_children;
    bool outermost; /* no ancestor has its key */
};

struct key_total {
    struct cost self;
    struct cost total;                             /* counts a sample once, however often the key is on its stack */
    uint32_t first_node, last_node, heaviest_node; /* NONE if the key has no cost */
    uint64_t heaviest_weight;
    uint8_t frames;
};

/* Node 0 stands for the whole: its total is what percentages are of, and its key is NONE. */
enum {
    CALL_TREE_ROOT = 0,
};

struct stack_node {
    uint32_t reached; /* the node that the stack's frames lead to; NONE if it is dropped or has no samples */
    uint32_t charged; /* the node that its own samples go to; NONE if they do not count */
};

struct call_tree {
    /* Set this to have the totals alone, in much less memory. The root is then the only node, and the node of every
     * stack. */
    bool lacks_nodes;
    struct keys keys;
    ARRAY(struct call_node) nodes;   /* a parent precedes its children */
    ARRAY(struct key_total) totals;  /* by key */
    struct cost truncated;           /* of the samples that count */
    ARRAY(struct cost) module_costs; /* by module: of the samples that count, and whose own address is in it */

    /* By position in stack_costs. */
    ARRAY(struct stack_node) of_stack;
    uint64_t fingerprint; /* of all that it was built from */
};

void call_tree_free(struct call_tree *tree);
/* Leaves it without nodes, and keeps its memory. */
void call_tree_clear(struct call_tree *tree);

/* A depth-first walk, without recursion, that meets each node with any cost twice: entering, and leaving.
 *
 *     for (struct call_walk walk = {0}; call_walk_next(tree, &walk);)
 *
 * It does not meet the root. */
struct call_walk {
    uint32_t node;
    bool leaving;
};

static inline bool call_walk_next(const struct call_tree *tree, struct call_walk *walk) {
    const struct call_node *nodes = tree->nodes.items;
    uint32_t next = walk->leaving ? nodes[walk->node].next_sibling : nodes[walk->node].first_child;
    while (next != NONE && cost_is_zero(nodes[next].total))
        next = nodes[next].next_sibling;
    if (next != NONE)
        *walk = (struct call_walk){next, false};
    else
        *walk = (struct call_walk){walk->leaving ? nodes[walk->node].parent : walk->node, true};
    return walk->node != CALL_TREE_ROOT;
}
