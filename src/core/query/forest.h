/* One face for an outline and for a comparison's, so that trees and flame graphs are written once for both. It also
 * names rows by paths that mean the same after the analysis has changed. */
#pragma once

#include "core/query/diff_outline.h"

struct forest {
    bool compares;
    struct outline outline;   /* unless it compares */
    struct diff_outline diff; /* if it does */
};

/* As in struct branch. In a comparison the costs are AFTER's. */
struct forest_row {
    struct cost self, total;
    uint32_t key, parent;
    uint32_t first_child, child_count;
    uint8_t frames;
    bool listed, has_children;
    /* What the row is ranked by: self in a caller tree by self, else total. In a comparison, of both sides together. */
    uint64_t weight;
};

/* It compares if `diff` is not NULL. All zeros may be freed too. */
void forest_init(struct forest *forest, const struct analysis *analysis, const struct diff *diff,
                 enum outline_shape shape, enum outline_order order, enum diff_measure measure);
void forest_free(struct forest *forest);

struct forest_row forest_row(const struct forest *forest, uint32_t row);
/* Builds the row's children, once, and returns the row. */
struct forest_row forest_open(struct forest *forest, uint32_t row);
/* Grows with the time that opening rows has taken. */
size_t forest_work(const struct forest *forest);

const struct keys *forest_keys(const struct forest *forest, uint32_t row);
const char *forest_label(const struct forest *forest, uint32_t row);
/* The outline that has the row, AFTER's if both do, and the row's branch in it. */
const struct outline *forest_outline(const struct forest *forest, uint32_t row, uint32_t *branch);

/* From a top row down. An identity is a function, or for other groupings a hash of the label. */
typedef ARRAY(uint64_t) forest_path;

uint64_t forest_identity(const struct forest *forest, uint32_t row);
/* Replaces `path` with the row's. */
void forest_path_of(const struct forest *forest, uint32_t row, forest_path *path);
/* In a top-down tree, the keys from a top row to this key's heaviest place; else none. The caller frees them. */
index_array forest_keys_down_to(const struct forest *forest, uint32_t key);
/* Replaces `path` with the way to a function: its heaviest place in a top-down tree, else its top row. */
void forest_path_to_function(const struct forest *forest, uint32_t function, forest_path *path);
/* The child with this identity, or such a row further down with only inlined frames between. NONE if there is none. */
uint32_t forest_seek(struct forest *forest, uint32_t row, uint64_t identity);
/* The row that is most like the path's end, passing over the steps that are gone; OUTLINE_ROOT if none is left. An
 * inlined function that has no row leads to the function that it is mostly inlined into. */
uint32_t forest_follow(struct forest *forest, const forest_path *path);
