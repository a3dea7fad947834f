/* The direct callers and callees of one row, and the hottest paths that lead on from them. */
#pragma once

#include "core/query/call_tree.h"

/* `costs` are those of the samples in which the call occurs. A sample counts once for each neighbour, however often
 * recursion repeats the call, so no neighbour exceeds the function, though together they may. */
struct neighbour {
    uint32_t key;
    struct cost costs[DIFF_SIDES]; /* without a diff, only AFTER's */
    uint8_t frames;                /* FRAME_ flags */
    uint32_t depth; /* 0 for a direct one; else it is the heaviest step onwards from the neighbour before it */
};

typedef ARRAY(struct neighbour) neighbour_array;

struct neighbours {
    neighbour_array callers, callees; /* heaviest first, each followed by its path */
};

/* BEFORE's tree may be NULL. Paths are opened until there are `rows` neighbours in all. */
struct neighbours neighbours_find(const struct call_tree *const trees[DIFF_SIDES], uint32_t key, size_t rows);
void neighbours_free(struct neighbours *neighbours);
