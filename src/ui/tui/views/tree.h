/* What the tree view's behaviour and its drawing share. */
#pragma once

#include "ui/tui/state.h"
#include "ui/tui/views/tree_rows.h"

enum {
    EVENT_COLUMNS = 3, /* beside those of the chosen event */
};

/* Another event's costs for the same rows. */
struct event_column {
    struct analysis analysis;
    struct tree_model model;
    uint64_t generation;
};

struct tree_view {
    struct view view;
    struct scroll scroll;
    struct tree_rows rows;
    bool top_down;
    enum tree_shape shape;
    enum tree_order order;
    enum grouping grouping;

    tree_path wanted;   /* where the user last put the cursor, even while a toggle leaves no such row */
    bool touched;       /* until the user moves, the top of the list stays in sight */
    uint64_t reshaping; /* a hash of what decides the paths, at the last refresh */

    struct event_column events[EVENT_COLUMNS];
    int names_x, shift; /* where the guides began when last drawn, and how many levels they left out */
};

void tree_draw(struct view *view, struct browser *browser, struct area area);
void tree_describe(struct view *view, struct browser *browser, struct pen *pen);
/* The screen column of a row's fold mark. */
int tree_mark_x(const struct tree_view *tree, const struct tree_row *row);
