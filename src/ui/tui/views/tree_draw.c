/* Draws the function list and the trees, of a profile or a comparison. */
#include "core/base/text.h"
#include "ui/text/words.h"
#include "ui/tui/views/cells.h"
#include "ui/tui/views/labels.h"
#include "ui/tui/views/tree.h"

enum {
    CHILDREN_CELLS = 10,
    AMOUNT_CELLS = 10,
    EVENT_CELLS = 14,
    STATE_CELLS = 9,
    BAR_CELLS = 10,
    INDENT_CELLS = 2,
    NAME_CELLS = 30, /* that deep rows are shifted left to keep */
};

/* The widths of the columns that come and go with the room. */
struct columns {
    size_t events;
    int amount, event, bar, place, module;
};

static struct columns plan_columns(const struct browser *browser, int width) {
    struct columns columns = {.event = browser_has_state_columns(browser) ? STATE_CELLS : EVENT_CELLS};
    size_t events = browser->summary->compares ? 0 : browser->summary->event_names.count;
    if (browser->summary->is_of_heap && !browser->summary->compares && width >= 50)
        width -= columns.amount = AMOUNT_CELLS;
    if (browser_has_state_columns(browser))
        columns.events = COUNT_OF(known_states);
    else if (events > 1 && width >= 78)
        columns.events = LESSER(LESSER(events - 1, EVENT_COLUMNS), 1 + (size_t)(width - 78) / 30);
    width -= (int)columns.events * columns.event + (browser->summary->compares ? 18 : 0);
    bool by_function = browser->query.grouping == GROUP_BY_FUNCTION;
    if (width >= 110 && !browser->summary->compares)
        columns.bar = BAR_CELLS;
    if (width >= 76 && by_function)
        columns.place = LESSER(17 + (width - 76) / 6, 28);
    if (width >= (by_function || browser->query.grouping == GROUP_BY_LINE ? 140 : 100) &&
        browser->query.grouping != GROUP_BY_MODULE)
        columns.module = 18;
    return columns;
}

static void draw_headings(const struct tree_view *tree, const struct browser *browser, struct pen *pen,
                          struct columns columns) {
    static const char *const directions[] = {[SHAPE_CALLERS] = "unfolds into callers",
                                             [SHAPE_CALLEES] = "unfolds into callees",
                                             [SHAPE_TOP_DOWN] = "from the outermost"};
    bool by_self = tree->result->order == ORDER_BY_SELF;
    if (browser->summary->compares) {
        cells_change_headings(pen, by_self ? "Self change▼" : "Children change▼");
    } else {
        pen_figure(pen, by_self ? ROLE_HEADING : ROLE_TEXT, PERCENT_CELLS, by_self ? "Self▼" : "Self");
        pen_figure(pen, by_self ? ROLE_TEXT : ROLE_HEADING, CHILDREN_CELLS, by_self ? "Children" : "Children▼");
    }
    if (columns.amount)
        pen_figure(pen, ROLE_TEXT, columns.amount, words_amount(&browser->summary->event));
    for (size_t at = 0; at < columns.events; at++) {
        text_slice names = browser->summary->event_names;
        const char *name = browser_has_state_columns(browser)
                               ? run_state_name(known_states[at])
                               : names.items[(browser->query.filter.event + 1 + at) % names.count];
        struct pen cell = pen_take(pen, columns.event);
        pen_skip(&cell, GREATER(columns.event - pen_width(name), 1));
        pen_clipped(&cell, ROLE_TEXT, name);
    }
    pen_skip(pen, (columns.bar ? columns.bar + 1 : 0) + 3);
    struct pen module = pen_take_right(pen, columns.module);
    struct pen place = pen_take_right(pen, columns.place);
    pen_text(&module, ROLE_TEXT, " Module");
    pen_text(&place, ROLE_TEXT, " Where");
    pen_text(pen, ROLE_TEXT, words_row_title(&browser->query));
    /* The cursor holds its line while a live list moves, which can push heavier rows out of sight. */
    if (tree->scroll.top)
        pen_format(pen, ROLE_BREADCRUMBS, "  ↑ %s above", figure_count(tree->scroll.top).text);
    if (pen_room(pen) > pen_width(directions[tree->result->shape]) + 2)
        pen_format(pen, ROLE_DIM, "  %s", directions[tree->result->shape]);
}

/* A caller's row has one figure: the part of what the listed function is ranked by that came this way. */
static void draw_costs(const struct tree_view *tree, const struct browser *browser, struct pen *pen,
                       struct columns columns, const struct row *row) {
    struct cost whole = browser_whole(browser);
    struct pen cell = pen_take(pen, PERCENT_CELLS);
    if (!row->is_caller || row->by_self)
        cells_percent(&cell, PERCENT_CELLS, row->self, whole);
    cell = pen_take(pen, CHILDREN_CELLS);
    if (!row->is_caller || !row->by_self)
        cells_percent(&cell, CHILDREN_CELLS, row->total, whole);
    struct cost ranked = row->by_self ? row->self : row->total;
    if (columns.amount)
        pen_figure(pen, ROLE_TEXT, columns.amount,
                   ranked.weight ? figure_weight(&browser->summary->event, ranked.weight).text : "");
    cell = pen_take(pen, (int)columns.events * columns.event);
    for (size_t at = 0; row->tree.events && at < columns.events; at++)
        cells_percent(&cell, columns.event, row->tree.events[at],
                      browser->settings.absolute_percent ? tree->result->tree.events[at].whole
                                                         : tree->result->tree.events[at].total);
    pen_skip(pen, columns.bar != 0);
    pen_bar(pen, row->listed || tree->top_down ? ROLE_ACTIVITY : ROLE_ACTIVITY_OUTSIDE, columns.bar,
            cost_percent(ranked, whole) / 100);
}

int tree_mark_x(const struct tree_view *tree, const struct row *row) {
    return tree->names_x + INDENT_CELLS * GREATER((int)row->tree.indent - tree->shift, 0);
}

static const char *guide_of(const struct row *level, bool own) {
    if (!own || level->tree.chained)
        return level->tree.last ? "" : "│";
    return level->tree.last ? "└─" : "├─";
}

static void draw_guides(const struct tree_view *tree, struct pen *pen, const struct row *row) {
    struct pen guides = pen_take(pen, tree_mark_x(tree, row) - pen->x);
    for (const struct row *level = row; (int)level->tree.indent > tree->shift;
         level = &tree->result->rows.items[level->tree.outer]) {
        struct pen cell = guides;
        pen_skip(&cell, INDENT_CELLS * ((int)level->tree.indent - tree->shift - 1));
        pen_text(&cell, ROLE_GUIDE, guide_of(level, level == row));
    }
    if (row->has_children)
        pen_text(pen, ROLE_DIM, row->tree.open ? "▾ " : "▸ ");
    else
        pen_text(pen, ROLE_GUIDE, row->depth ? "· " : "  ");
}

static void draw_where(const struct tree_view *tree, struct pen *pen, struct columns columns, const struct row *row) {
    struct pen module_cell = pen_take_right(pen, columns.module);
    struct pen place_cell = pen_take_right(pen, columns.place);
    pen_skip(&module_cell, 1);
    pen_skip(&place_cell, 1);
    /* The line of a call to this row is in the row above. */
    if (row->call && row->call->place.path && tree->result->shape != SHAPE_CALLERS)
        pen_text(&place_cell, ROLE_GUIDE, "↑");
    bool placed = columns.place && cells_place(&place_cell, row->call ? row->call->place : row->place);
    if (row->module && (columns.module || !placed))
        pen_clipped(columns.module ? &module_cell : &place_cell, ROLE_DIM, text_file_name(row->module));
}

/* Leaves out outer levels, so that the rows around the cursor have room for their names. */
static void choose_shift(struct tree_view *tree, int room) {
    int levels = GREATER((room - LESSER(GREATER(NAME_CELLS, room / 2), room)) / INDENT_CELLS, 2);
    int cursor = (int)tree->result->rows.items[tree->scroll.cursor].tree.indent;
    int deepest = cursor;
    for (size_t at = tree->scroll.top; at < scroll_end(&tree->scroll); at++)
        deepest = GREATER(deepest, (int)tree->result->rows.items[at].tree.indent);
    tree->shift = GREATER(LESSER(deepest - levels, cursor - 1), 0);
}

static void draw_row(struct tree_view *tree, const struct browser *browser, struct pen *pen, struct columns columns,
                     size_t place, label_cells *labels) {
    const struct row *row = &tree->result->rows.items[place];
    if (browser->summary->compares)
        cells_row_change(browser, pen, row);
    else
        draw_costs(tree, browser, pen, columns, row);
    draw_where(tree, pen, columns, row);
    if (place == tree->scroll.top)
        choose_shift(tree, pen_room(pen));
    pen_text(pen, ROLE_DIM, tree->shift && (int)row->tree.indent < tree->shift ? "‹" : " ");
    tree->names_x = pen->x;
    draw_guides(tree, pen, row);
    if (row->change && !row->by_self && tree->result->order == ORDER_BY_SELF)
        pen_text(pen, ROLE_DIM, "[children] ");
    label_cells_place(labels, browser, pen, row);
}

void tree_draw(struct view *view, const struct browser *browser, struct area area) {
    struct tree_view *tree = (struct tree_view *)view;
    struct area name = cells_take_name_area(&area);
    struct area headings = area_take_top(&area, area.height > 2);
    struct area bar = area_take_right(&area, area.width > 20);
    struct columns columns = plan_columns(browser, area.width);
    view->event_columns = columns.events;
    scroll_place(&tree->scroll, area);
    if (columns.events != tree->result->tree.event_columns || tree->scroll.top < tree->result->tree.first_described ||
        GREATER(scroll_end(&tree->scroll), LESSER(tree->scroll.cursor + 1, tree->scroll.count)) >
            tree->result->tree.end_described)
        view->generation = 0;
    columns.events = LESSER(columns.events, tree->result->tree.event_columns);
    headings.width = area.width;
    struct pen pen = pen_line(&browser->canvas, headings, 0, ROLE_COLUMNS);
    draw_headings(tree, browser, &pen, columns);
    if (!tree->result->rows.count) {
        cells_explain_emptiness(browser, area);
        return;
    }
    label_cells labels = {0};
    for (size_t at = tree->scroll.top; at < scroll_end(&tree->scroll); at++) {
        pen = pen_line(&browser->canvas, area, (int)(at - tree->scroll.top),
                       at == tree->scroll.cursor ? ROLE_SELECTED : ROLE_TEXT);
        draw_row(tree, browser, &pen, columns, at, &labels);
    }
    label_cells_draw(&labels);
    scroll_draw_bar(&tree->scroll, &browser->canvas, bar);
    cells_full_name(browser, name, &tree->result->rows.items[tree->scroll.cursor]);
}

void tree_describe(struct view *view, const struct browser *browser, struct pen *pen) {
    const struct tree_view *tree = (struct tree_view *)view;
    if (tree->result->rows.count)
        cells_describe(browser, pen, &tree->result->rows.items[tree->scroll.cursor]);
}
