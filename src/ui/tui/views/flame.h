/* What the flame view's behaviour and its drawing share. */
#pragma once

#include "core/query/flame.h"
#include "ui/tui/state.h"

struct flame_view {
    struct view view;
    struct tree_model model;
    bool inverted; /* it grows from the innermost functions to their callers */

    tree_path wanted, wanted_zoom;
    uint32_t cursor, zoom; /* rows of the tree model */
    uint32_t reach;        /* the column that moving between levels aims for, plus 1; or 0 */

    struct area area;     /* as last drawn */
    uint32_t first_depth; /* the level at the root's edge of the area */
    flame_boxes boxes;

    char *matched_text; /* the search that `matched` is for, or NULL */
    struct cost matched;
};

/* Lays out the levels around the cursor, and returns its box: that of the nearest frame above, if it is too narrow. */
size_t flame_view_lay_out(struct flame_view *flame);
/* The screen line of a level, from the area's top. */
int flame_view_line(const struct flame_view *flame, const struct browser *browser, uint32_t depth);
void flame_view_draw(struct view *view, struct browser *browser, struct area area);
void flame_view_describe(struct view *view, struct browser *browser, struct pen *pen);
