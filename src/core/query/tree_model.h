/* The rows of a function list or a tree, for one analysis or for a diff of two. Lists, trees and flame graphs are
 * written against this, and so serve both. Rows are built only as far as they are opened. It holds no cursor or fold
 * state, and is made anew after each update of the analysis or the diff. */
#pragma once

#include "core/query/diff.h"
#include "core/query/lazy_tree.h"

/* The branches of BEFORE and AFTER that have the same path. */
struct diff_row {
    struct branch branch; /* with AFTER's costs, and the frames of both. Its children are by size of change */
    struct row_change change;
    uint32_t sides[DIFF_SIDES]; /* its branch in each side's lazy tree, or NONE */
};

struct tree_model {
    const struct diff *diff; /* NULL for one analysis */
    enum tree_shape shape;
    enum tree_order order;
    enum diff_measure measure;
    struct lazy_tree sides[DIFF_SIDES]; /* one analysis has only AFTER's, whose branches are then the rows */
    ARRAY(struct diff_row) diff_rows;   /* opening a row may move them */
};

/* `analysis` is used only if `diff` is NULL. The top rows are ready. All zeros may be freed too. */
void tree_model_init(struct tree_model *model, const struct analysis *analysis, const struct diff *diff,
                     enum tree_shape shape, enum tree_order order, enum diff_measure measure);
void tree_model_free(struct tree_model *model);

static inline struct branch tree_model_row(const struct tree_model *model, uint32_t row) {
    return model->diff ? model->diff_rows.items[row].branch : model->sides[DIFF_AFTER].branches.items[row];
}

/* For a diff only. */
static inline const struct row_change *tree_model_change(const struct tree_model *model, uint32_t row) {
    return &model->diff_rows.items[row].change;
}

/* Builds the row's children, once, and returns the row. */
struct branch tree_model_open(struct tree_model *model, uint32_t row);
/* Drops all that was built under a row of the function list. No other such row may have been opened since it was. */
void tree_model_close(struct tree_model *model, uint32_t row);
/* Whether the row is ranked, and best shown, by its self cost rather than its total. */
bool tree_model_by_self(const struct tree_model *model, uint32_t row);
/* Its width in a flame graph: self in a caller tree by self, else total. In a diff, of both sides together. */
uint64_t tree_model_weight(const struct tree_model *model, uint32_t row);
/* The lazy tree that has the row, AFTER's if both do, and the row's branch in it. */
const struct lazy_tree *tree_model_side(const struct tree_model *model, uint32_t row, uint32_t *branch);

/* What the row's key belongs to. */
static inline const struct keys *tree_model_keys(const struct tree_model *model, uint32_t row) {
    const struct analysis *analysis = model->sides[DIFF_AFTER].analysis;
    return tree_model_row(model, row).instance ? &analysis->instances.keys : &analysis->tree.keys;
}

static inline const char *tree_model_label(const struct tree_model *model, uint32_t row) {
    return keys_label(tree_model_keys(model, row), tree_model_row(model, row).key);
}

static inline uint64_t tree_model_identity(const struct tree_model *model, uint32_t row) {
    return keys_identity(tree_model_keys(model, row), tree_model_row(model, row).key);
}

/* tree_paths.c: finding a row again after the query has changed. */

/* Replaces `path` with the row's. */
void tree_model_path_of(const struct tree_model *model, uint32_t row, tree_path *path);
/* The child with this identity, or such a row further down with only inlined frames between. NONE if there is none. */
uint32_t tree_model_seek(struct tree_model *model, uint32_t row, uint64_t identity);
/* The row that is most like the path's end, passing over the steps that are gone; ROOT_ROW if none is left. An
 * inlined function that has no row leads to the function that it is mostly inlined into. */
uint32_t tree_model_follow(struct tree_model *model, const tree_path *path);
/* The row for a key: its top row, but in a top-down tree its heaviest place. Or, if `keys` is not NULL, the row at the
 * end of those. ROOT_ROW if there is none. */
uint32_t tree_model_find(struct tree_model *model, uint32_t key, const index_array *keys);
