/* One face for a lazy tree and for a comparison's, so that trees and flame graphs are written once for both. It also
 * names rows by paths that mean the same after the analysis has changed. */
#pragma once

#include "core/query/diff_tree.h"

struct tree_model {
    bool compares;
    struct lazy_tree lazy; /* unless it compares */
    struct diff_tree diff; /* if it does */
};

/* As in struct branch. In a comparison the costs are AFTER's. */
struct tree_row {
    struct cost self, total;
    uint32_t key, parent;
    uint32_t first_child, child_count;
    uint8_t frames;
    bool listed, has_children;
    /* What the row is ranked by: self in a caller tree by self, else total. In a comparison, of both sides together. */
    uint64_t weight;
};

/* It compares if `diff` is not NULL. All zeros may be freed too. */
void tree_model_init(struct tree_model *model, const struct analysis *analysis, const struct diff *diff,
                     enum tree_shape shape, enum tree_order order, enum diff_measure measure);
void tree_model_free(struct tree_model *model);

struct tree_row tree_model_row(const struct tree_model *model, uint32_t row);
/* Builds the row's children, once, and returns the row. */
struct tree_row tree_model_open(struct tree_model *model, uint32_t row);
/* Grows with the time that opening rows has taken. */
size_t tree_model_work(const struct tree_model *model);

const struct keys *tree_model_keys(const struct tree_model *model, uint32_t row);
const char *tree_model_label(const struct tree_model *model, uint32_t row);
/* The lazy tree that has the row, AFTER's if both do, and the row's branch in it. */
const struct lazy_tree *tree_model_side(const struct tree_model *model, uint32_t row, uint32_t *branch);

uint64_t tree_model_identity(const struct tree_model *model, uint32_t row);
/* Replaces `path` with the row's. */
void tree_model_path_of(const struct tree_model *model, uint32_t row, tree_path *path);
/* In a top-down tree, the keys from a top row to this key's heaviest place; else none. The caller frees them. */
index_array tree_model_keys_down_to(const struct tree_model *model, uint32_t key);
/* Replaces `path` with the way to a function: its heaviest place in a top-down tree, else its top row. */
void tree_model_path_to_function(const struct tree_model *model, uint32_t function, tree_path *path);
/* The child with this identity, or such a row further down with only inlined frames between. NONE if there is none. */
uint32_t tree_model_seek(struct tree_model *model, uint32_t row, uint64_t identity);
/* The row that is most like the path's end, passing over the steps that are gone; ROOT_ROW if none is left. An
 * inlined function that has no row leads to the function that it is mostly inlined into. */
uint32_t tree_model_follow(struct tree_model *model, const tree_path *path);
