/* What the tree view's behaviour and its drawing share. */
#pragma once

#include "ui/tui/state.h"

/* What a listing of the rows starts from. */
struct tree_anchor {
    const struct result *result; /* NULL at first */
    const struct result *summary;
    struct scroll scroll;
    tree_path wanted;
};

struct tree_view {
    struct view view;
    struct scroll scroll;
    const struct result *result;
    bool top_down;

    tree_path wanted; /* where the user last put the cursor, even while a toggle leaves no such row */
    bool touched;     /* until the user moves, the top of the list stays in sight */
    /* The tree as it was before the query changed, until the user acts here. Each refresh starts from it, so a query
     * that was replaced before it was answered makes no difference. */
    struct tree_anchor anchor;

    int names_x, shift; /* where the guides began when last drawn, and how many levels they left out */
};

void tree_draw(struct view *view, const struct browser *browser, struct area area);
void tree_describe(struct view *view, const struct browser *browser, struct pen *pen);
/* The screen column of a row's fold mark. */
int tree_mark_x(const struct tree_view *tree, const struct row *row);
