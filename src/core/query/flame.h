/* Lays a tree model out as a flame graph, in cells. Only the rows that are wide enough to show are opened. */
#pragma once

#include "core/query/tree_model.h"

struct flame_box {
    uint32_t row;
    uint32_t parent; /* its box; NONE for the whole */
    uint32_t depth;  /* 0 for the whole */
    uint32_t x, width;
    double start; /* in cells, before rounding */
};

/* Ordered by depth, then from left to right. */
typedef ARRAY(struct flame_box) flame_boxes;

/* The `zoom` row and those above it take the whole width. A row narrower than half a cell has no box, nor has one that
 * is deeper than `deepest`. Replaces `boxes`. */
void flame_lay_out(struct tree_model *model, uint32_t zoom, uint32_t width, uint32_t deepest, flame_boxes *boxes);

/* The cost of the samples that have a matching key on their stack, each counted once. `matches` is by key. */
struct cost flame_matched_cost(const struct call_tree *tree, const bool *matches);
