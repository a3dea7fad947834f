/* One function between its callers, above, and its callees, below. The heaviest of each lie next to it. */
#include "core/base/text.h"
#include "ui/text/words.h"
#include "ui/tui/views/cells.h"
#include "ui/tui/views/labels.h"
#include "ui/tui/views/tabs.h"

enum {
    SIDE_CELLS = 10,
    SHARE_CELLS = 9,
};

/* Where the view is, by the rows' identities. */
struct position {
    uint64_t centre, cursor;
    int side; /* of the cursor: -1 among the callers, 1 among the callees */
    uint32_t depth;
};

struct neighbours_view {
    struct view view;
    struct scroll scroll;
    struct position position;
    ARRAY(struct position) history;
    size_t height, asked_height; /* as last drawn, and that the result is for */
    bool chosen, needs_centring;
    const struct result *result; /* its cursor is the centre; NONE if there are no samples */
};

static void free_neighbours(struct view *view) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    result_free(&self->result);
    ARRAY_FREE(self->history);
    free(self);
}

static int side_of(const struct neighbours_view *self, size_t row) {
    return COMPARE(row, self->result->cursor);
}

/* NULL if there are no rows. */
static const struct row *row_at(const struct neighbours_view *self, size_t row) {
    return row < self->result->rows.count ? &self->result->rows.items[row] : NULL;
}

static void note_cursor(struct view *view, struct browser *browser) {
    (void)browser;
    struct neighbours_view *self = (struct neighbours_view *)view;
    const struct row *row = row_at(self, self->scroll.cursor);
    if (!row)
        return;
    self->position.side = side_of(self, self->scroll.cursor);
    self->position.cursor = row->identity;
    self->position.depth = row->depth;
}

static uint32_t centre_key(const struct neighbours_view *self) {
    return self->result->cursor == NONE ? NONE : self->result->rows.items[self->result->cursor].key;
}

static void refresh_neighbours(struct view *view, struct browser *browser) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    uint32_t earlier = centre_key(self);
    size_t height = self->height;
    self->needs_centring |= height != self->asked_height;
    self->asked_height = height;
    struct request request = {REQUEST_NEIGHBOURS, .neighbours = {{&self->position.centre, self->chosen}, height}};
    result_replace(&self->result, browser_ask(browser, request));
    const struct result *result = self->result;
    self->needs_centring |= centre_key(self) != earlier;
    if (!self->chosen && result->rows.count) {
        self->position.centre = result->rows.items[result->cursor].identity;
        self->chosen = true;
    }
    size_t cursor = result->cursor;
    for (size_t row = 0; row < result->rows.count; row++)
        if (side_of(self, row) == self->position.side && result->rows.items[row].identity == self->position.cursor &&
            result->rows.items[row].depth == self->position.depth)
            cursor = row;
    scroll_hold(&self->scroll, result->rows.count, cursor);
    if (self->needs_centring) {
        size_t callers = LESSER(result->cursor, result->rows.count);
        size_t above = GREATER(height / 2, height - LESSER(result->rows.count - callers, height));
        self->scroll.top = callers - LESSER(callers, above);
    }
    self->needs_centring = false;
}

static void go_to(struct neighbours_view *self, struct browser *browser, struct position position) {
    self->position = position;
    self->chosen = self->needs_centring = true;
    refresh_neighbours(&self->view, browser);
}

static bool act_on_neighbours(struct view *view, struct browser *browser, enum action action) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    if (action == ACTION_WALK && self->scroll.count && side_of(self, self->scroll.cursor)) {
        note_cursor(view, browser);
        ARRAY_PUSH(self->history, self->position);
        go_to(self, browser, (struct position){.centre = self->position.cursor});
        return true;
    }
    if ((action == ACTION_BACK || action == ACTION_WALK_BACK) && self->history.count) {
        go_to(self, browser, self->history.items[--self->history.count]);
        return true;
    }
    return false;
}

/* Whether a direct neighbour lies further from the centre than this row. */
static bool has_further(const struct neighbours_view *self, size_t row) {
    size_t step = (size_t)side_of(self, row);
    for (row += step; row_at(self, row); row += step)
        if (!row_at(self, row)->depth)
            return true;
    return false;
}

/* On a path, each row calls the one below it. */
static const char *link_of(const struct neighbours_view *self, size_t row) {
    if (!side_of(self, row))
        return "● ";
    bool further = has_further(self, row);
    if (self->result->rows.items[row].depth && side_of(self, row) < 0)
        return further ? "│  ↓ " : "   ↓ ";
    if (self->result->rows.items[row].depth)
        return further ? "│   └ " : "    └ ";
    if (side_of(self, row) < 0)
        return further ? "├─ " : "┌─ ";
    return further ? "├─▸ " : "└─▸ ";
}

static void draw_neighbour(const struct neighbours_view *self, const struct browser *browser, struct pen *pen,
                           size_t row, label_cells *labels) {
    const struct row *neighbour = &self->result->rows.items[row];
    const struct row *centre = &self->result->rows.items[self->result->cursor];
    int side = side_of(self, row);
    bool roomy = pen_room(pen) >= (neighbour->change ? 140 : 110);
    struct pen cell = pen_take(pen, SIDE_CELLS);
    if (!side)
        pen_format(&cell, ROLE_HEADING, " %s", words_row_title(&browser->query));
    else if (neighbour + 1 == centre || neighbour == centre + 1)
        pen_text(&cell, ROLE_COLUMNS, side < 0 ? " Callers" : " Callees");
    if (neighbour->change)
        cells_row_change(browser, pen, neighbour);
    else
        cells_percent(pen, PERCENT_CELLS, neighbour->calls, browser_whole(browser));
    cell = pen_take(pen, neighbour->change ? 0 : SHARE_CELLS + (roomy ? 12 : 0));
    if (side && !neighbour->change) {
        pen_figure(&cell, ROLE_TEXT, SHARE_CELLS, figure_percent(cost_percent(neighbour->calls, centre->total)).text);
        pen_skip(&cell, 2);
        pen_bar(&cell, ROLE_ACTIVITY, 10, cost_percent(neighbour->calls, centre->total) / 100);
    }
    cell = pen_take_right(pen, roomy ? 20 : 0);
    pen_skip(&cell, 1);
    if (neighbour->module)
        pen_clipped(&cell, ROLE_DIM, text_file_name(neighbour->module));
    pen_skip(pen, 2);
    pen_text(pen, side ? ROLE_GUIDE : ROLE_HEADING, link_of(self, row));
    cell = pen_take_right(pen, !side && !neighbour->change && pen_room(pen) > 30 ? 13 : 0);
    pen_format(&cell, ROLE_DIM, " self %s", figure_percent(cost_percent(centre->self, browser_whole(browser))).text);
    label_cells_place(labels, browser, pen, neighbour);
}

static void draw_neighbours(struct view *view, const struct browser *browser, struct area area) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    struct area name = cells_take_name_area(&area);
    struct pen pen = pen_line(&browser->canvas, area_take_top(&area, area.height > 2), 0, ROLE_COLUMNS);
    self->height = (size_t)area.height;
    if (self->height != self->asked_height)
        view->generation = 0;
    pen_skip(&pen, SIDE_CELLS);
    if (browser->summary->compares) {
        cells_change_headings(&pen, "Change");
    } else {
        pen_figure(&pen, ROLE_TEXT, PERCENT_CELLS, "Cost");
        pen_figure(&pen, ROLE_TEXT, SHARE_CELLS, "Share");
        pen_text(&pen, ROLE_DIM,
                 browser->query.grouping == GROUP_BY_FUNCTION ? "  of the function's cost"
                                                              : "  of the middle row's cost");
    }
    struct area bar = area_take_right(&area, area.width > 20);
    scroll_place(&self->scroll, area);
    if (!self->scroll.count) {
        cells_explain_emptiness(browser, area);
        return;
    }
    label_cells labels = {0};
    for (size_t row = self->scroll.top; row < scroll_end(&self->scroll); row++) {
        enum role base = side_of(self, row) ? ROLE_TEXT : ROLE_LINKED;
        pen = pen_line(&browser->canvas, area, (int)(row - self->scroll.top),
                       row == self->scroll.cursor ? ROLE_SELECTED : base);
        draw_neighbour(self, browser, &pen, row, &labels);
    }
    label_cells_draw(&labels);
    scroll_draw_bar(&self->scroll, &browser->canvas, bar);
    cells_full_name(browser, name, &self->result->rows.items[self->scroll.cursor]);
}

static void describe_neighbour(struct view *view, const struct browser *browser, struct pen *pen) {
    const struct neighbours_view *self = (struct neighbours_view *)view;
    const struct row *row = row_at(self, self->scroll.cursor);
    if (!row)
        return;
    if (row->change) {
        cells_describe(browser, pen, row);
        return;
    }
    if (row->module)
        cells_detail(pen, "%s", text_file_name(row->module));
    if (side_of(self, self->scroll.cursor))
        cells_cost_detail(browser, pen, "these calls", row->calls);
    else
        cells_cost_detail(browser, pen, "self", row->self);
    cells_cost_detail(browser, pen, "children", row->total);
}

static bool neighbour_matches(struct view *view, const struct browser *browser, size_t row) {
    return browser_matches(browser, ((struct neighbours_view *)view)->result->rows.items[row].label);
}

static struct selection neighbour_selection(struct view *view, struct browser *browser) {
    (void)browser;
    const struct neighbours_view *self = (struct neighbours_view *)view;
    return selection_at(self->result, self->scroll.cursor);
}

static void select_neighbour(struct view *view, struct browser *browser, const struct selection *selection) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    self->history.count = 0;
    go_to(self, browser, (struct position){.centre = selection->is_group ? selection->identity : selection->function});
}

struct view *neighbours_view_create(void) {
    static const struct hint hints[] = {{ACTION_WALK, "walk there"},   {ACTION_BACK, "walk back"},
                                        {ACTION_ANNOTATE, "annotate"}, {ACTION_SEARCH, "search"},
                                        {ACTION_INLINES, "inlines"},   {ACTION_FOCUS, "focus"},
                                        {ACTION_MINE, "my code"},      {0}};
    static const struct view_type type = {
        .contexts = PROFILE_CONTEXTS | IN_CONTEXT(CONTEXT_NEIGHBOURS),
        .hints = hints,
        .free = free_neighbours,
        .refresh = refresh_neighbours,
        .draw = draw_neighbours,
        .describe = describe_neighbour,
        .act = act_on_neighbours,
        .moved = note_cursor,
        .matches = neighbour_matches,
        .selection = neighbour_selection,
        .select = select_neighbour,
    };
    struct neighbours_view *self = memory_zeroed(1, sizeof *self);
    self->view = (struct view){&type, &self->scroll};
    self->result = result_create();
    return &self->view;
}
