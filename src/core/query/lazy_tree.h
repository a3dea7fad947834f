/* The function list, and the caller and callee trees under it, derived from the call tree. A row is called a *branch*,
 * and its children are built when it is first opened. A lazy tree is made anew after each analysis_update. */
#pragma once

#include "core/query/analysis.h"

/* In a caller tree, `self` and `total` are the parts of the listed function's two costs that came by this path; a
 * sample on a recursive function follows its innermost frame. Elsewhere they are the row's own costs on this path. */
struct branch {
    struct cost self, total;
    uint32_t key;
    uint32_t parent;
    uint32_t first_child, child_count; /* once opened, the children are consecutive, heaviest first */
    uint8_t frames;                    /* FRAME_ flags */
    bool listed;                       /* a row of the function list, rather than a caller or callee under one */
    bool instance;                     /* at or below one instantiation of a merged template */
    bool opened, has_children;

    uint32_t first_member, member_count;
    /* In a caller tree: how far it is below its listed function; and the first so many members, which are known to have
     * the same callers as the node `leader`, and take no steps of their own. */
    uint32_t level, follower_count, leader;
    /* The heaviest call between this row and the one above: the callee's node, and the weight. */
    uint32_t call_node;
    uint64_t call_weight;
};

/* Branch 0 is the whole; its children are the top rows. */
enum {
    ROOT_ROW = 0,
};

/* One of the call tree's nodes that a branch merges. In a caller tree, opening a branch shares its members out among
 * its children in place, and moves each one's `node` up. So a deep path takes no more members than a shallow one. */
struct branch_member {
    uint32_t node;
    uint32_t origin;  /* in a caller tree: the node of the listed function that `node` is an ancestor of */
    uint32_t parting; /* of a follower: the leader's node at which it goes on alone, from `node` */
    struct cost total;
};

struct lazy_tree {
    const struct analysis *analysis;
    enum tree_shape shape;
    enum tree_order order;
    ARRAY(struct branch) branches; /* opening a branch may move them */
    ARRAY(struct branch_member) members;
    index_array slot_of_key;
    size_t step_count; /* of members to a caller or callee so far, which is what the time goes by */
};

/* The top rows are ready. Caller trees by self leave out paths that have no self cost. */
void lazy_tree_init(struct lazy_tree *lazy, const struct analysis *analysis, enum tree_shape shape,
                    enum tree_order order);
void lazy_tree_free(struct lazy_tree *lazy);
/* Builds the branch's children, once. A merged template opens into its instantiations. */
void lazy_tree_open(struct lazy_tree *lazy, uint32_t branch);
/* Drops all that was built under a row of the function list. No other such row may have been opened since it was. */
void lazy_tree_close(struct lazy_tree *lazy, uint32_t branch);
/* Opens the branch, and finds its child with this key. NONE if there is none. */
uint32_t lazy_tree_child(struct lazy_tree *lazy, uint32_t branch, uint32_t key);

/* The tree that a branch's key and members belong to. */
const struct call_tree *lazy_tree_call_tree(const struct lazy_tree *lazy, uint32_t branch);
const char *lazy_tree_label(const struct lazy_tree *lazy, uint32_t branch);

/* The heaviest call behind a tree row: in a caller tree, where the row's function calls the row above; elsewhere, where
 * the row above calls it. `address` is a return address unless the call is inlined. Both are NONE for a top row. */
struct call_site {
    uint32_t address;
    uint32_t frame; /* the caller's */
};
struct call_site lazy_tree_call_site(const struct lazy_tree *lazy, uint32_t branch);

/* Marks, for each node of the branch's tree, its part in the row. The caller frees the result. */
enum {
    SCOPE_HERE = 1,    /* the row stands for this node */
    SCOPE_COUNTED = 2, /* this node's self cost is part of the row's total */
};
uint8_t *lazy_tree_scope(struct lazy_tree *lazy, uint32_t branch);
