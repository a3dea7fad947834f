/* One function between its callers, above, and its callees, below. The heaviest of each lie next to it. */
#include "core/query/neighbours.h"
#include "ui/text/words.h"
#include "ui/tui/views/cells.h"
#include "ui/tui/views/tabs.h"

enum {
    SIDE_CELLS = 10,
    SHARE_CELLS = 9,
};

/* A row's identity, as a tree model has it. */
struct stop {
    uint64_t centre, cursor;
    int side; /* of the cursor: -1 among the callers, 1 among the callees */
};

struct neighbours_view {
    struct view view;
    struct scroll scroll;
    struct stop stop;
    ARRAY(struct stop) history;
    bool chosen, needs_centring;

    uint32_t key; /* the centre's; NONE if there are no samples */
    struct neighbours found;
};

static void free_neighbours(struct view *view) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    neighbours_free(&self->found);
    ARRAY_FREE(self->history);
    free(self);
}

static uint64_t identity_of(const struct keys *keys, uint32_t key) {
    return keys->grouping == GROUP_BY_FUNCTION ? key : hash_text(keys_label(keys, key), 0);
}

static int side_of(const struct neighbours_view *self, size_t row) {
    return COMPARE(row, self->found.callers.count);
}

static struct neighbour neighbour_at(const struct neighbours_view *self, const struct browser *browser, size_t row) {
    size_t centre = self->found.callers.count;
    if (row != centre)
        return row < centre ? self->found.callers.items[centre - 1 - row] : self->found.callees.items[row - centre - 1];
    const struct key_total *total = &browser->analysis.tree.totals.items[self->key];
    return (struct neighbour){self->key, total->total, total->frames};
}

static void note_cursor(struct view *view, struct browser *browser) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    if (self->key == NONE)
        return;
    self->stop.side = side_of(self, self->scroll.cursor);
    self->stop.cursor = identity_of(&browser->analysis.tree.keys, neighbour_at(self, browser, self->scroll.cursor).key);
}

/* The row that is most like the centre; failing that, the heaviest. */
static uint32_t find_centre(struct neighbours_view *self, const struct browser *browser) {
    SCOPED(tree_model_free) struct tree_model list;
    browser_tree_model(browser, SHAPE_CALLEES, ORDER_BY_SELF, &list);
    struct model_row root = tree_model_row(&list, ROOT_ROW);
    uint32_t row = tree_model_follow(&list, &(tree_path){&self->stop.centre, self->chosen, 1});
    if (row == ROOT_ROW && !root.child_count)
        return NONE;
    if (row == ROOT_ROW)
        row = root.first_child;
    if (!self->chosen)
        self->stop.centre = tree_model_identity(&list, row);
    self->chosen = true;
    return tree_model_row(&list, row).key;
}

static void refresh_neighbours(struct view *view, struct browser *browser) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    const struct call_tree *tree = &browser->analysis.tree;
    uint32_t earlier = self->key;
    self->key = find_centre(self, browser);
    self->needs_centring |= self->key != earlier;
    neighbours_free(&self->found);
    if (self->key == NONE) {
        scroll_hold(&self->scroll, 0, 0);
        return;
    }
    self->found = neighbours_find(tree, self->key);
    size_t count = self->found.callers.count + 1 + self->found.callees.count;
    size_t cursor = self->found.callers.count;
    for (size_t row = 0; row < count; row++)
        if (side_of(self, row) == self->stop.side &&
            identity_of(&tree->keys, neighbour_at(self, browser, row).key) == self->stop.cursor)
            cursor = row;
    scroll_hold(&self->scroll, count, cursor);
}

static void go_to(struct neighbours_view *self, struct browser *browser, struct stop stop) {
    self->stop = stop;
    self->chosen = self->needs_centring = true;
    refresh_neighbours(&self->view, browser);
}

static bool act_on_neighbours(struct view *view, struct browser *browser, enum action action) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    if (action == ACTION_WALK && self->key != NONE && side_of(self, self->scroll.cursor)) {
        note_cursor(view, browser);
        ARRAY_PUSH(self->history, self->stop);
        go_to(self, browser, (struct stop){.centre = self->stop.cursor});
        return true;
    }
    if ((action == ACTION_BACK || action == ACTION_WALK_BACK) && self->history.count) {
        go_to(self, browser, self->history.items[--self->history.count]);
        return true;
    }
    return false;
}

static const char *link_of(const struct neighbours_view *self, size_t row) {
    if (!side_of(self, row))
        return "● ";
    if (side_of(self, row) < 0)
        return row ? "├─ " : "┌─ ";
    return row + 1 < self->scroll.count ? "├─▸ " : "└─▸ ";
}

static void draw_neighbour(const struct neighbours_view *self, const struct browser *browser, struct pen *pen,
                           size_t row) {
    const struct keys *keys = &browser->analysis.tree.keys;
    struct neighbour neighbour = neighbour_at(self, browser, row);
    const struct key_total *centre = &browser->analysis.tree.totals.items[self->key];
    int side = side_of(self, row);
    bool roomy = pen_room(pen) >= 110;
    struct pen cell = pen_take(pen, SIDE_CELLS);
    if (!side)
        pen_format(&cell, ROLE_HEADING, " %s", words_row_title(keys->grouping));
    else if (row + 1 == self->found.callers.count || row == self->found.callers.count + 1)
        pen_text(&cell, ROLE_COLUMNS, side < 0 ? " Callers" : " Callees");
    cells_percent(pen, PERCENT_CELLS, neighbour.cost, browser_whole(browser));
    cell = pen_take(pen, SHARE_CELLS + (roomy ? 12 : 0));
    if (side) {
        pen_figure(&cell, ROLE_TEXT, SHARE_CELLS, figure_percent(cost_percent(neighbour.cost, centre->total)).text);
        pen_skip(&cell, 2);
        pen_bar(&cell, ROLE_ACTIVITY, 10, cost_percent(neighbour.cost, centre->total) / 100);
    }
    const struct module *module = keys_module(keys, &browser->profile, neighbour.key);
    cell = pen_take_right(pen, roomy ? 20 : 0);
    pen_skip(&cell, 1);
    if (module)
        pen_clipped(&cell, ROLE_DIM, module_name(module));
    pen_skip(pen, 2);
    pen_text(pen, side ? ROLE_GUIDE : ROLE_HEADING, link_of(self, row));
    cell = pen_take_right(pen, !side && pen_room(pen) > 30 ? 13 : 0);
    pen_format(&cell, ROLE_DIM, " self %s", figure_percent(cost_percent(centre->self, browser_whole(browser))).text);
    cells_label(browser, pen, keys, neighbour.key,
                side < 0 ? browser->analysis.tree.totals.items[neighbour.key].frames : neighbour.frames);
}

static void draw_neighbours(struct view *view, struct browser *browser, struct area area) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    struct area name = cells_take_name_area(&area);
    struct pen pen = pen_line(&browser->canvas, area_take_top(&area, area.height > 2), 0, ROLE_COLUMNS);
    pen_figure(&pen, ROLE_TEXT, SIDE_CELLS + PERCENT_CELLS, "Cost");
    pen_figure(&pen, ROLE_TEXT, SHARE_CELLS, "Share");
    pen_text(&pen, ROLE_DIM,
             browser->query.grouping == GROUP_BY_FUNCTION ? "  of the function's cost" : "  of the middle row's cost");
    struct area bar = area_take_right(&area, area.width > 20);
    if (self->needs_centring) {
        size_t height = (size_t)area.height;
        size_t above = GREATER(height / 2, height - LESSER(self->found.callees.count + 1, height));
        self->scroll.top = self->found.callers.count - LESSER(self->found.callers.count, above);
        self->needs_centring = false;
    }
    scroll_place(&self->scroll, area);
    if (self->key == NONE) {
        cells_explain_emptiness(browser, area);
        return;
    }
    for (size_t row = self->scroll.top; row < scroll_end(&self->scroll); row++) {
        enum role base = side_of(self, row) ? ROLE_TEXT : ROLE_LINKED;
        pen = pen_line(&browser->canvas, area, (int)(row - self->scroll.top),
                       row == self->scroll.cursor ? ROLE_SELECTED : base);
        draw_neighbour(self, browser, &pen, row);
    }
    scroll_draw_bar(&self->scroll, &browser->canvas, bar);
    cells_full_name(browser, name, &browser->analysis.tree.keys, neighbour_at(self, browser, self->scroll.cursor).key);
}

static void describe_neighbour(struct view *view, struct browser *browser, struct pen *pen) {
    const struct neighbours_view *self = (struct neighbours_view *)view;
    if (self->key == NONE)
        return;
    struct neighbour neighbour = neighbour_at(self, browser, self->scroll.cursor);
    const struct key_total *total = &browser->analysis.tree.totals.items[neighbour.key];
    const struct module *module = keys_module(&browser->analysis.tree.keys, &browser->profile, neighbour.key);
    if (module)
        cells_detail(pen, "%s", module_name(module));
    if (side_of(self, self->scroll.cursor))
        cells_cost_detail(browser, pen, "these calls", neighbour.cost);
    else
        cells_cost_detail(browser, pen, "self", total->self);
    cells_cost_detail(browser, pen, "children", total->total);
}

static bool neighbour_matches(struct view *view, struct browser *browser, size_t row) {
    return browser_matches(browser, keys_label(&browser->analysis.tree.keys,
                                               neighbour_at((struct neighbours_view *)view, browser, row).key));
}

static struct selection neighbour_selection(struct view *view, struct browser *browser) {
    const struct neighbours_view *self = (struct neighbours_view *)view;
    if (self->key == NONE)
        return (struct selection){.function = NONE};
    return selection_of_key(&browser->analysis, &browser->analysis.tree.keys,
                            neighbour_at(self, browser, self->scroll.cursor).key);
}

static void select_neighbour(struct view *view, struct browser *browser, const struct selection *selection) {
    struct neighbours_view *self = (struct neighbours_view *)view;
    self->history.count = 0;
    const struct keys *keys = &browser->analysis.tree.keys;
    go_to(self, browser, (struct stop){.centre = identity_of(keys, selection_key(selection, keys->grouping))});
}

struct view *neighbours_view_create(void) {
    static const struct hint hints[] = {{ACTION_WALK, "walk there"},        {ACTION_BACK, "walk back"},
                                        {ACTION_ANNOTATE, "annotate"},      {ACTION_SEARCH, "search"},
                                        {ACTION_INLINES, "inlines"},        {ACTION_FOCUS, "focus"},
                                        {ACTION_HIDE_STANDARD, "hide std"}, {0}};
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
    self->key = NONE;
    return &self->view;
}
