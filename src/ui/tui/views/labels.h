/* Draws the labels of the rows on one screen, such that no two different ones read the same. */
#pragma once

#include "ui/tui/state.h"

struct label_cell {
    struct pen pen;
    enum role role;
    const char *label, *note;
    char *fitted;
    bool is_path;
};

/* All zeros is an empty one. */
typedef ARRAY(struct label_cell) label_cells;

/* Gives a row's label the room that is left, marked if it is inlined, in the kernel or a match. */
void label_cells_place(label_cells *cells, const struct browser *browser, struct pen *pen, const struct row *row);
/* Draws those that were placed, and frees them. */
void label_cells_draw(label_cells *cells);
