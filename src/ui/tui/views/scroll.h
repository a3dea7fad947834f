/* A cursor in a list of rows, and the part of the list that is on the screen. */
#pragma once

#include "ui/tui/config/actions.h"
#include "ui/tui/screen/pen.h"

/* All zeros is an empty list. */
struct scroll {
    size_t count, cursor, top;
    struct area area; /* where the rows were last drawn */
    uint32_t column;  /* in a flame graph: the one that moving between levels aims for, plus 1; or 0 */
    bool no_cursor;   /* a page of text: the keys move the page */
};

/* Call it before drawing the rows from `top` on. It brings the cursor into the area. */
void scroll_place(struct scroll *scroll, struct area area);
/* The row after the last that shows. */
size_t scroll_end(const struct scroll *scroll);
/* Draws where the screen is in the list, in a column, unless all of it shows. */
void scroll_draw_bar(const struct scroll *scroll, const struct canvas *canvas, struct area column);

/* False for an action that is no movement. */
bool scroll_act(struct scroll *scroll, enum action action);
/* Moves the page, and the cursor only as far as it must. */
void scroll_by(struct scroll *scroll, int lines);
/* Moves the cursor. If the row is off the screen, it comes to the middle. */
void scroll_jump(struct scroll *scroll, size_t row);
/* For a list that was rebuilt: the cursor is now at `row`, on the same screen line as far as that can be. */
void scroll_hold(struct scroll *scroll, size_t count, size_t row);
/* The row at a place on the screen, or SIZE_MAX. */
size_t scroll_row_at(const struct scroll *scroll, int x, int y);
