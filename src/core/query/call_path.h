/* The nodes from a call tree's root to one node, hashed so that long stretches of two paths compare at once. */
#pragma once

#include "core/query/call_tree.h"

struct call_path_step {
    uint32_t node;
    uint64_t hash, power; /* of the path up to here, and what a hash is multiplied by in as many steps */
};

/* All zeros is an empty one. */
struct call_path {
    ARRAY(struct call_path_step) steps; /* the root's is the first */
    index_array entered;
};

void call_path_free(struct call_path *path);
/* It takes time in proportion to the distance in the tree. */
void call_path_move(struct call_path *path, const struct call_tree *tree, uint32_t node);
/* How many of their innermost nodes have the same keys and kinds of frame. */
size_t call_path_common_length(const struct call_path *first, const struct call_path *second);

static inline uint32_t call_path_ancestor(const struct call_path *path, size_t levels) {
    return path->steps.items[path->steps.count - 1 - levels].node;
}
