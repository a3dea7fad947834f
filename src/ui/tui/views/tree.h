/* What the tree view's behaviour and its drawing share. */
#pragma once

#include "ui/tui/state.h"

struct tree_view {
    struct view view;
    struct scroll scroll;
    const struct result *result;
    bool top_down;
    enum tree_shape shape;
    enum tree_order order;
    enum grouping grouping;

    tree_path wanted;   /* where the user last put the cursor, even while a toggle leaves no such row */
    bool touched;       /* until the user moves, the top of the list stays in sight */
    uint64_t reshaping; /* a hash of what decides the paths, at the last refresh */

    size_t event_columns; /* that there was room for when last drawn */
    int names_x, shift;   /* where the guides began when last drawn, and how many levels they left out */
};

void tree_draw(struct view *view, const struct browser *browser, struct area area);
void tree_describe(struct view *view, const struct browser *browser, struct pen *pen);
/* The screen column of a row's fold mark. */
int tree_mark_x(const struct tree_view *tree, const struct row *row);
