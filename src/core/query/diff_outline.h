/* The rows of a comparison's function list and trees, built only as far as they are opened. It is outline.h for two
 * sides: it holds no cursor or fold state, and is made anew after each diff_update. */
#pragma once

#include "core/query/diff.h"
#include "core/query/outline.h"

/* The fields mean what those of struct branch do. A side that lacks the row has zero costs. */
struct diff_row {
    struct cost self[DIFF_SIDES], total[DIFF_SIDES];
    struct diff_change self_change, total_change; /* in the outline's measure */
    uint32_t key;
    uint32_t parent;
    uint32_t first_child, child_count; /* once opened, the children are consecutive, the largest change first */
    uint32_t branch[DIFF_SIDES];       /* in each side's outline, or NONE */
    uint8_t frames;                    /* FRAME_ flags of both sides together */
    bool listed, instance;
    bool opened, has_children;
};

/* Row OUTLINE_ROOT is the whole; its children are the top rows. */
struct diff_outline {
    const struct diff *diff;
    enum outline_shape shape;
    enum outline_order order;
    enum diff_measure measure;
    ARRAY(struct diff_row) rows; /* opening a row may move them */
    struct outline sides[DIFF_SIDES];
};

/* The top rows are ready. OUTLINE_TOP_DOWN also serves a flame graph. */
void diff_outline_init(struct diff_outline *outline, const struct diff *diff, enum outline_shape shape,
                       enum outline_order order, enum diff_measure measure);
void diff_outline_free(struct diff_outline *outline);
/* Builds the row's children, once. */
void diff_outline_open(struct diff_outline *outline, uint32_t row);

/* Whether the row is ordered, and best shown, by its self costs rather than its totals. */
bool diff_outline_by_self(const struct diff_outline *outline, const struct diff_row *row);
/* What a row's key belongs to. */
const struct keys *diff_outline_keys(const struct diff_outline *outline, uint32_t row);
const char *diff_outline_label(const struct diff_outline *outline, uint32_t row);
/* The row's FRAME_ flags on one side; 0 if it is not there. */
uint8_t diff_outline_frames(const struct diff_outline *outline, uint32_t row, enum diff_side side);
