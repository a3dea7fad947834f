/* The rows of a tree as they are unfolded. Which ones are open is remembered by path, and so outlives the tree model.
 */
#pragma once

#include "core/query/tree_model.h"

struct tree_row {
    uint32_t row;      /* in the tree model */
    uint32_t depth;    /* 0 for a top row */
    uint32_t indent;   /* less than the depth, since a chain of only children stays in one column */
    uint32_t outer;    /* the nearest tree row above it in the tree that is less indented; or NONE */
    uint64_t identity; /* tree_model_identity's */
    uint64_t path;     /* a hash of the identities down to it */
    bool open, only_child;
    bool chained; /* it continues its parent's column */
    bool last;    /* no sibling follows it, or the head of its chain */
    bool site_known;
    struct call_site site; /* filled in when first drawn */
};

/* All zeros is an empty one. */
struct tree_rows {
    struct tree_model model;
    ARRAY(struct tree_row) list;
    struct map open_paths;
    uint64_t seed; /* keeps the folds of different shapes apart */
};

void tree_rows_free(struct tree_rows *rows);
/* Makes the list anew, after the tree model or the folds have changed. */
void tree_rows_list(struct tree_rows *rows);
/* The place in the list of a tree model's row, or SIZE_MAX. */
size_t tree_rows_find(const struct tree_rows *rows, uint32_t row);

/* The rest change only the folds. */
void tree_rows_set_open(struct tree_rows *rows, uint32_t row, bool open);
/* Opens all that lies above the row. */
void tree_rows_reveal(struct tree_rows *rows, uint32_t row);
/* Opens the heaviest branches, as many as can be drawn quickly. False if that was not all of them. */
bool tree_rows_open_all(struct tree_rows *rows);
/* With the list still that of the previous model: opens the rows that are most like those that were open. */
void tree_rows_carry_folds(struct tree_rows *rows);
