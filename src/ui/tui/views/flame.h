/* What the flame view's behaviour and its drawing share. */
#pragma once

#include "ui/tui/state.h"

struct flame_view {
    struct view view;
    const struct result *result; /* its rows are the boxes */
    struct scroll scroll;        /* its cursor is a box, and its top the level at the root's edge of the area */
    bool inverted;               /* for the next request */

    struct area area;     /* as last drawn */
    struct area laid_out; /* the area that the result was asked for */
    char *searched;       /* the search that the result was asked with, or NULL */
};

/* The screen line of a level, from the area's top. */
int flame_view_line(const struct flame_view *flame, const struct browser *browser, uint32_t depth);
void flame_view_draw(struct view *view, const struct browser *browser, struct area area);
void flame_view_describe(struct view *view, const struct browser *browser, struct pen *pen);
