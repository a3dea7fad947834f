/* Draws the function list and the trees, of a profile or a comparison. */
#include "ui/text/words.h"
#include "ui/tui/views/cells.h"
#include "ui/tui/views/tree.h"

#include <stdio.h>

enum {
    CHILDREN_CELLS = 10,
    SIDE_CELLS = 9,
    CHANGE_CELLS = 10,
    RATIO_CELLS = 7,
    EVENT_CELLS = 14,
    BAR_CELLS = 10,
    INDENT_CELLS = 2,
    NAME_CELLS = 30, /* that deep rows are shifted left to keep */
};

/* The widths of the columns that come and go with the room. */
struct columns {
    size_t events;
    int bar, place, module;
};

static struct columns plan_columns(const struct browser *browser, int width) {
    struct columns columns = {0};
    size_t events = browser->comparison ? 0 : browser->profile.trace.events.count;
    if (events > 1 && width >= 78)
        columns.events = LESSER(LESSER(events - 1, EVENT_COLUMNS), 1 + (size_t)(width - 78) / 30);
    width -= (int)columns.events * EVENT_CELLS + (browser->comparison ? 18 : 0);
    bool by_function = browser->query.grouping == GROUP_BY_FUNCTION;
    if (width >= 110 && !browser->comparison)
        columns.bar = BAR_CELLS;
    if (width >= 76 && by_function)
        columns.place = LESSER(17 + (width - 76) / 6, 28);
    if (width >= (by_function ? 140 : 100) && browser->query.grouping != GROUP_BY_MODULE)
        columns.module = 18;
    return columns;
}

static uint32_t other_event(const struct browser *browser, size_t column) {
    return (uint32_t)((browser->query.filter.event + 1 + column) % browser->profile.trace.events.count);
}

static void update_event_column(struct tree_view *tree, const struct browser *browser, size_t at) {
    struct event_column *column = &tree->events[at];
    if (column->generation == browser->generation)
        return;
    if (!column->generation)
        analysis_init(&column->analysis, &browser->profile);
    column->generation = browser->generation;
    struct query query = browser->query;
    query.filter.event = other_event(browser, at);
    analysis_update(&column->analysis, &query);
    tree_model_free(&column->model);
    tree_model_init(&column->model, &column->analysis, NULL, tree->shape, ORDER_BY_CHILDREN, DIFF_ABSOLUTE);
}

static void draw_headings(const struct tree_view *tree, const struct browser *browser, struct pen *pen,
                          struct columns columns) {
    static const char *const directions[] = {[SHAPE_CALLERS] = "unfolds into callers",
                                             [SHAPE_CALLEES] = "unfolds into callees",
                                             [SHAPE_TOP_DOWN] = "from the outermost"};
    bool by_self = tree->order == ORDER_BY_SELF;
    if (browser->comparison) {
        pen_figure(pen, ROLE_TEXT, SIDE_CELLS, "Before");
        pen_figure(pen, ROLE_TEXT, SIDE_CELLS, "After");
        pen_figure(pen, ROLE_HEADING, CHANGE_CELLS + RATIO_CELLS, by_self ? "Self change▼" : "Children change▼");
    } else {
        pen_figure(pen, by_self ? ROLE_HEADING : ROLE_TEXT, PERCENT_CELLS, by_self ? "Self▼" : "Self");
        pen_figure(pen, by_self ? ROLE_TEXT : ROLE_HEADING, CHILDREN_CELLS, by_self ? "Children" : "Children▼");
    }
    for (size_t at = 0; at < columns.events; at++) {
        const char *name = browser->profile.trace.events.items[other_event(browser, at)].name;
        struct pen cell = pen_take(pen, EVENT_CELLS);
        pen_skip(&cell, GREATER(EVENT_CELLS - pen_width(name), 1));
        pen_clipped(&cell, ROLE_TEXT, name);
    }
    pen_skip(pen, (columns.bar ? columns.bar + 1 : 0) + 3);
    struct pen module = pen_take_right(pen, columns.module);
    struct pen place = pen_take_right(pen, columns.place);
    pen_text(&module, ROLE_TEXT, " Module");
    pen_text(&place, ROLE_TEXT, " Where");
    pen_text(pen, ROLE_TEXT, words_row_title(browser->query.grouping));
    /* The cursor holds its line while a live list moves, which can push heavier rows out of sight. */
    if (tree->scroll.top)
        pen_format(pen, ROLE_BREADCRUMBS, "  ↑ %s above", figure_count(tree->scroll.top).text);
    if (pen_room(pen) > pen_width(directions[tree->shape]) + 2)
        pen_format(pen, ROLE_DIM, "  %s", directions[tree->shape]);
}

/* A caller's row has one figure: the part of what the listed function is ranked by that came this way. */
static bool shows_self(const struct tree_view *tree, struct model_row at) {
    return tree->order == ORDER_BY_SELF && (at.listed || (tree->shape == SHAPE_CALLERS && !cost_is_zero(at.self)));
}

static void draw_other_event(struct tree_view *tree, const struct browser *browser, struct pen *pen, size_t at,
                             uint32_t row) {
    struct event_column *column = &tree->events[at];
    tree_path path = {0};
    tree_model_path_of(&tree->rows.model, row, &path);
    uint32_t other = ROOT_ROW;
    for (size_t step = 0; step < path.count && other != NONE; step++) {
        uint32_t found = tree_model_seek(&column->model, other, path.items[step]);
        other = found != NONE && tree_model_row(&column->model, found).parent == other ? found : NONE;
    }
    ARRAY_FREE(path);
    struct model_row costs = other == NONE ? (struct model_row){0} : tree_model_row(&column->model, other);
    cells_percent(pen, EVENT_CELLS, shows_self(tree, tree_model_row(&tree->rows.model, row)) ? costs.self : costs.total,
                  browser->settings.absolute_percent ? column->analysis.costs.whole
                                                     : analysis_total(&column->analysis));
}

static void draw_costs(struct tree_view *tree, const struct browser *browser, struct pen *pen, struct columns columns,
                       uint32_t row) {
    struct model_row at = tree_model_row(&tree->rows.model, row);
    struct cost whole = browser_whole(browser);
    bool caller = tree->shape == SHAPE_CALLERS && !at.listed;
    bool self = shows_self(tree, at);
    struct pen cell = pen_take(pen, PERCENT_CELLS);
    if (!caller || self)
        cells_percent(&cell, PERCENT_CELLS, at.self, whole);
    cell = pen_take(pen, CHILDREN_CELLS);
    if (!caller || !self)
        cells_percent(&cell, CHILDREN_CELLS, at.total, whole);
    for (size_t event = 0; event < columns.events; event++)
        draw_other_event(tree, browser, pen, event, row);
    pen_skip(pen, columns.bar != 0);
    pen_bar(pen, at.listed || tree->top_down ? ROLE_ACTIVITY : ROLE_ACTIVITY_OUTSIDE, columns.bar,
            cost_percent(self ? at.self : at.total, whole) / 100);
}

static struct figure format_ratio(const struct browser *browser, const struct cost costs[DIFF_SIDES]) {
    struct figure figure = {""};
    if (!costs[DIFF_BEFORE].weight != !costs[DIFF_AFTER].weight)
        return costs[DIFF_AFTER].weight ? (struct figure){"new"} : (struct figure){"gone"};
    if (!costs[DIFF_BEFORE].weight || browser->settings.diff_shares)
        return figure;
    double ratio = (double)costs[DIFF_AFTER].weight / (double)costs[DIFF_BEFORE].weight;
    if (ratio < 2)
        snprintf(figure.text, sizeof figure.text, "%+.0f%%", GREATER(100 * (ratio - 1), -99));
    else
        snprintf(figure.text, sizeof figure.text, "×%.*f", ratio < 99.9, ratio);
    return figure;
}

/* True if the figures are totals in a list whose heading says self. */
static bool draw_change(const struct tree_view *tree, const struct browser *browser, struct pen *pen, uint32_t row) {
    const struct diff_row *at = &tree->rows.model.diff.rows.items[row];
    bool self = diff_tree_by_self(&tree->rows.model.diff, at);
    const struct cost *costs = self ? at->self : at->total;
    struct diff_change change = self ? at->self_change : at->total_change;
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        pen_figure(pen, change.significant ? ROLE_TEXT : ROLE_DIM, SIDE_CELLS, cells_side(browser, costs, side).text);
    pen_figure(pen, cells_change_role(change), CHANGE_CELLS, cells_change(browser, change).text);
    pen_figure(pen, cells_change_role(change), RATIO_CELLS, format_ratio(browser, costs).text);
    return !self && tree->order == ORDER_BY_SELF;
}

int tree_mark_x(const struct tree_view *tree, const struct tree_row *row) {
    return tree->names_x + INDENT_CELLS * GREATER((int)row->indent - tree->shift, 0);
}

static const char *guide_of(const struct tree_row *level, bool own) {
    if (!own || level->chained)
        return level->last ? "" : "│";
    return level->last ? "└─" : "├─";
}

static void draw_guides(const struct tree_view *tree, struct pen *pen, const struct tree_row *row) {
    struct pen guides = pen_take(pen, tree_mark_x(tree, row) - pen->x);
    for (const struct tree_row *level = row; (int)level->indent > tree->shift;
         level = &tree->rows.list.items[level->outer]) {
        struct pen cell = guides;
        pen_skip(&cell, INDENT_CELLS * ((int)level->indent - tree->shift - 1));
        pen_text(&cell, ROLE_GUIDE, guide_of(level, level == row));
    }
    if (tree_model_row(&tree->rows.model, row->row).has_children)
        pen_text(pen, ROLE_DIM, row->open ? "▾ " : "▸ ");
    else
        pen_text(pen, ROLE_GUIDE, row->depth ? "· " : "  ");
}

static struct call_site site_of(struct tree_view *tree, struct tree_row *row) {
    if (!row->site_known)
        row->site = cells_call_site(&tree->rows.model, row->row);
    row->site_known = true;
    return row->site;
}

static void draw_where(struct tree_view *tree, const struct browser *browser, struct pen *pen, struct columns columns,
                       struct tree_row *row) {
    const struct symbols *symbols = &browser->profile.symbols;
    struct model_row at = tree_model_row(&tree->rows.model, row->row);
    const struct module *module = keys_module(tree_model_keys(&tree->rows.model, row->row), &browser->profile, at.key);
    struct pen module_cell = pen_take_right(pen, columns.module);
    struct pen place_cell = pen_take_right(pen, columns.place);
    pen_skip(&module_cell, 1);
    pen_skip(&place_cell, 1);
    bool placed = false;
    if (columns.place && site_of(tree, row).frame != NONE) {
        const struct frame *frame = &symbols->frames.items[row->site.frame];
        /* The line is in the row above, not in this one. */
        if (tree->shape != SHAPE_CALLERS && frame->file != NONE)
            pen_text(&place_cell, ROLE_GUIDE, "↑");
        placed = cells_place(browser, &place_cell, frame->file, frame->line);
    } else if (columns.place) {
        placed = cells_place(browser, &place_cell, symbols->functions.items[at.key].file,
                             symbols->functions.items[at.key].line);
    }
    if (module && (columns.module || !placed))
        pen_clipped(columns.module ? &module_cell : &place_cell, ROLE_DIM, module_name(module));
}

/* Leaves out outer levels, so that the rows around the cursor have room for their names. */
static void choose_shift(struct tree_view *tree, int room) {
    int levels = GREATER((room - LESSER(GREATER(NAME_CELLS, room / 2), room)) / INDENT_CELLS, 2);
    int cursor = (int)tree->rows.list.items[tree->scroll.cursor].indent;
    int deepest = cursor;
    for (size_t at = tree->scroll.top; at < scroll_end(&tree->scroll); at++)
        deepest = GREATER(deepest, (int)tree->rows.list.items[at].indent);
    tree->shift = GREATER(LESSER(deepest - levels, cursor - 1), 0);
}

static void draw_row(struct tree_view *tree, const struct browser *browser, struct pen *pen, struct columns columns,
                     size_t place) {
    struct tree_row *row = &tree->rows.list.items[place];
    bool inclusive = false;
    if (browser->comparison)
        inclusive = draw_change(tree, browser, pen, row->row);
    else
        draw_costs(tree, browser, pen, columns, row->row);
    draw_where(tree, browser, pen, columns, row);
    if (place == tree->scroll.top)
        choose_shift(tree, pen_room(pen));
    pen_text(pen, ROLE_DIM, tree->shift && (int)row->indent < tree->shift ? "‹" : " ");
    tree->names_x = pen->x;
    draw_guides(tree, pen, row);
    if (inclusive)
        pen_text(pen, ROLE_DIM, "[children] ");
    struct model_row at = tree_model_row(&tree->rows.model, row->row);
    cells_label(browser, pen, tree_model_keys(&tree->rows.model, row->row), at.key, at.frames);
}

void tree_draw(struct view *view, struct browser *browser, struct area area) {
    struct tree_view *tree = (struct tree_view *)view;
    struct area name = cells_take_name_area(&area);
    struct area headings = area_take_top(&area, area.height > 2);
    struct area bar = area_take_right(&area, area.width > 20);
    struct columns columns = plan_columns(browser, area.width);
    headings.width = area.width;
    struct pen pen = pen_line(&browser->canvas, headings, 0, ROLE_COLUMNS);
    scroll_place(&tree->scroll, area);
    draw_headings(tree, browser, &pen, columns);
    if (!tree->rows.list.count) {
        cells_explain_emptiness(browser, area);
        return;
    }
    for (size_t at = 0; at < columns.events; at++)
        update_event_column(tree, browser, at);
    for (size_t at = tree->scroll.top; at < scroll_end(&tree->scroll); at++) {
        pen = pen_line(&browser->canvas, area, (int)(at - tree->scroll.top),
                       at == tree->scroll.cursor ? ROLE_SELECTED : ROLE_TEXT);
        draw_row(tree, browser, &pen, columns, at);
    }
    scroll_draw_bar(&tree->scroll, &browser->canvas, bar);
    uint32_t row = tree->rows.list.items[tree->scroll.cursor].row;
    cells_full_name(browser, name, tree_model_keys(&tree->rows.model, row), tree_model_row(&tree->rows.model, row).key);
}

void tree_describe(struct view *view, struct browser *browser, struct pen *pen) {
    struct tree_view *tree = (struct tree_view *)view;
    if (!tree->rows.list.count)
        return;
    struct tree_row *row = &tree->rows.list.items[tree->scroll.cursor];
    cells_describe(browser, pen, &tree->rows.model, row->row, site_of(tree, row));
}
