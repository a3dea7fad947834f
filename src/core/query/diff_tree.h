/* The rows of a comparison's function list and trees, built only as far as they are opened. It is lazy_tree.h for two
 * sides: it holds no cursor or fold state, and is made anew after each diff_update. */
#pragma once

#include "core/query/diff.h"
#include "core/query/lazy_tree.h"

/* The fields mean what those of struct branch do. A side that lacks the row has zero costs. */
struct diff_row {
    struct cost self[DIFF_SIDES], total[DIFF_SIDES];
    struct diff_change self_change, total_change; /* in the lazy tree's measure */
    uint32_t key;
    uint32_t parent;
    uint32_t first_child, child_count; /* once opened, the children are consecutive, the largest change first */
    uint32_t branch[DIFF_SIDES];       /* in each side's lazy tree, or NONE */
    uint8_t frames;                    /* FRAME_ flags of both sides together */
    bool listed, instance;
    bool opened, has_children;
};

/* Row ROOT_ROW is the whole; its children are the top rows. */
struct diff_tree {
    const struct diff *diff;
    enum tree_shape shape;
    enum tree_order order;
    enum diff_measure measure;
    ARRAY(struct diff_row) rows; /* opening a row may move them */
    struct lazy_tree sides[DIFF_SIDES];
};

/* The top rows are ready. SHAPE_TOP_DOWN also serves a flame graph. */
void diff_tree_init(struct diff_tree *lazy, const struct diff *diff, enum tree_shape shape, enum tree_order order,
                    enum diff_measure measure);
void diff_tree_free(struct diff_tree *lazy);
/* Builds the row's children, once. */
void diff_tree_open(struct diff_tree *lazy, uint32_t row);

/* Whether the row is ordered, and best shown, by its self costs rather than its totals. */
bool diff_tree_by_self(const struct diff_tree *lazy, const struct diff_row *row);
/* What a row's key belongs to. */
const struct keys *diff_tree_keys(const struct diff_tree *lazy, uint32_t row);
const char *diff_tree_label(const struct diff_tree *lazy, uint32_t row);
/* The row's FRAME_ flags on one side; 0 if it is not there. */
uint8_t diff_tree_frames(const struct diff_tree *lazy, uint32_t row, enum diff_side side);
