/* The direct callers and callees of one row. */
#pragma once

#include "core/query/call_tree.h"

/* `cost` is that of the samples in which the call occurs. A sample counts once for each neighbour, however often
 * recursion repeats the call, so no neighbour exceeds the function, though together they may. */
struct neighbour {
    uint32_t key;
    struct cost cost;
    uint8_t frames; /* FRAME_ flags of the callee in this call */
};

typedef ARRAY(struct neighbour) neighbour_array;

struct neighbours {
    neighbour_array callers, callees; /* heaviest first */
};

struct neighbours neighbours_find(const struct call_tree *tree, uint32_t key);
void neighbours_free(struct neighbours *neighbours);
