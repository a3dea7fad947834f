/* The pieces that several views draw alike: percentages, names, changes, and the lines about the selected row. */
#pragma once

#include "ui/text/figures.h"
#include "ui/tui/state.h"

enum {
    PERCENT_CELLS = 7,
};

void cells_percent(struct pen *pen, int width, struct cost part, struct cost whole);
/* "app.cpp:23", with the number kept where it is too long. Nothing, and false, if the file is unknown. */
bool cells_place(struct pen *pen, struct place place);

/* One side's cost, or the change, in the measure that the diff compares. */
struct figure cells_side(const struct browser *browser, const struct cost costs[DIFF_SIDES], enum diff_side side);
struct figure cells_change(const struct browser *browser, struct diff_change change);
enum role cells_change_role(struct diff_change change);
/* A diff's four columns for a row, and their headings. */
void cells_row_change(const struct browser *browser, struct pen *pen, const struct row *row);
void cells_change_headings(struct pen *pen, const char *change);

/* Cuts lines off the area's bottom for cells_full_name, as many as its height allows. */
struct area cells_take_name_area(struct area *area);
void cells_full_name(const struct browser *browser, struct area area, const struct row *row);
/* Appends the text to a description, if all of it fits. */
PRINTF_LIKE(2, 3) void cells_detail(struct pen *pen, const char *format, ...);
/* A cost as a detail: "self 1.21 s (1,204 samples)". */
void cells_cost_detail(const struct browser *browser, struct pen *pen, const char *what, struct cost cost);
/* A row's module, call site and costs. */
void cells_describe(const struct browser *browser, struct pen *pen, const struct row *row);

/* Says why a view has no rows. */
void cells_explain_emptiness(const struct browser *browser, struct area area);
