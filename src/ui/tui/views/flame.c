/* Moving, zooming and searching in the flame graph. */
#include "ui/tui/views/flame.h"

#include "ui/tui/views/tabs.h"

enum {
    LEGIBLE_CELLS = 3, /* a frame that is sought out gets zoomed to at least this */
};

static void free_flame(struct view *view) {
    struct flame_view *flame = (struct flame_view *)view;
    tree_model_free(&flame->model);
    ARRAY_FREE(flame->wanted);
    ARRAY_FREE(flame->wanted_zoom);
    ARRAY_FREE(flame->boxes);
    free(flame->matched_text);
    free(flame);
}

static enum tree_shape shape_of(const struct flame_view *flame) {
    return flame->inverted ? SHAPE_CALLERS : SHAPE_TOP_DOWN;
}

static void refresh_flame(struct view *view, struct browser *browser) {
    struct flame_view *flame = (struct flame_view *)view;
    tree_model_free(&flame->model);
    browser_tree_model(browser, shape_of(flame), flame->inverted ? ORDER_BY_SELF : ORDER_BY_CHILDREN, &flame->model);
    flame->zoom = tree_model_follow(&flame->model, &flame->wanted_zoom);
    flame->cursor = tree_model_follow(&flame->model, &flame->wanted);
    if (!tree_model_row(&flame->model, flame->zoom).weight)
        flame->zoom = ROOT_ROW;
    free(flame->matched_text);
    flame->matched_text = NULL;
}

static void set_cursor(struct flame_view *flame, uint32_t row) {
    flame->cursor = row;
    flame->reach = 0;
    tree_model_path_of(&flame->model, row, &flame->wanted);
}

static void set_zoom(struct flame_view *flame, uint32_t row) {
    flame->zoom = row;
    flame->reach = 0;
    tree_model_path_of(&flame->model, row, &flame->wanted_zoom);
}

/* Goes to a frame, and zooms only as far as it takes to see it. */
static void seek_out(struct flame_view *flame, uint32_t row) {
    const struct tree_model *model = &flame->model;
    double widest =
        (double)tree_model_row(model, row).weight * (flame->area.width ? flame->area.width : 80) / LEGIBLE_CELLS;
    if (!tree_model_row(model, row).weight)
        return;
    uint32_t zoom = row;
    while (zoom != ROOT_ROW && zoom != flame->zoom &&
           (double)tree_model_row(model, tree_model_row(model, zoom).parent).weight <= widest)
        zoom = tree_model_row(model, zoom).parent;
    set_zoom(flame, zoom);
    set_cursor(flame, row);
}

static void move_along(struct flame_view *flame, size_t box, bool right) {
    size_t next = right ? box + 1 : box - 1;
    if (next < flame->boxes.count && flame->boxes.items[next].depth == flame->boxes.items[box].depth)
        set_cursor(flame, flame->boxes.items[next].row);
}

/* Towards the root and back again retraces the same frames. */
static void move_across(struct flame_view *flame, bool outwards) {
    size_t at = flame_view_lay_out(flame);
    const struct flame_box *box = &flame->boxes.items[at];
    uint32_t reach = flame->reach ? flame->reach : box->x + 1;
    const struct flame_box *next = outwards || box->parent == NONE ? NULL : &flame->boxes.items[box->parent];
    ARRAY_EACH (child, flame->boxes)
        if (outwards && child->parent == at && (!next || (child->x < reach && reach <= child->x + child->width)))
            next = child;
    if (next)
        set_cursor(flame, next->row);
    flame->reach = reach;
}

static void move_levels(struct flame_view *flame, const struct browser *browser, bool down, int count) {
    while (count--)
        move_across(flame, down == browser->settings.flame_root_on_top);
}

static uint32_t hottest_end(struct tree_model *model, uint32_t row) {
    for (struct model_row at;
         (at = tree_model_open(model, row)).child_count && tree_model_row(model, at.first_child).weight;)
        row = at.first_child;
    return row;
}

static int compare_by_cost(const void *first, const void *second, void *context) {
    const struct key_total *totals = context;
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    return totals[a].total.weight != totals[b].total.weight ? COMPARE(totals[b].total.weight, totals[a].total.weight)
                                                            : COMPARE(a, b);
}

/* Steps through the matches, heaviest first, each at its heaviest place. */
static void step_to_match(struct flame_view *flame, struct browser *browser, int step) {
    const struct call_tree *tree = &browser_analysis(browser)->tree;
    SCOPED(index_array_free) index_array keys = {0};
    for (uint32_t key = 0; key < tree->totals.count; key++) {
        const struct key_total *total = &tree->totals.items[key];
        if (!cost_is_zero(flame->inverted ? total->self : total->total) &&
            browser_matches(browser, keys_label(&tree->keys, key)))
            ARRAY_PUSH(keys, key);
    }
    if (!keys.count)
        return;
    qsort_r(keys.items, keys.count, sizeof *keys.items, compare_by_cost, tree->totals.items);
    size_t next = 0;
    for (size_t at = 0; step && at < keys.count; at++)
        if (keys.items[at] == tree_model_row(&flame->model, flame->cursor).key)
            next = (at + (step > 0 ? 1 : keys.count - 1)) % keys.count;
    struct selection match = selection_of_key(browser_analysis(browser), &tree->keys, keys.items[next]);
    seek_out(flame, selection_find(&match, &flame->model, shape_of(flame)));
}

static void search_flame(struct view *view, struct browser *browser) {
    step_to_match((struct flame_view *)view, browser, 0);
}

static struct selection flame_selection(struct view *view, struct browser *browser) {
    (void)browser;
    struct flame_view *flame = (struct flame_view *)view;
    size_t box = flame_view_lay_out(flame);
    uint32_t branch;
    const struct lazy_tree *lazy = tree_model_side(&flame->model, flame->boxes.items[box].row, &branch);
    return selection_of_branch(lazy, branch);
}

static void select_in_flame(struct view *view, struct browser *browser, const struct selection *selection) {
    (void)browser;
    struct flame_view *flame = (struct flame_view *)view;
    uint32_t row = selection_find(selection, &flame->model, shape_of(flame));
    /* The whole graph is what one comes here for, so only a frame that would not show at all is zoomed to. */
    uint64_t cell = tree_model_row(&flame->model, ROOT_ROW).weight / (uint64_t)GREATER(flame->area.width, 80);
    if (flame->zoom == ROOT_ROW && tree_model_row(&flame->model, row).weight > cell)
        set_cursor(flame, row);
    else
        seek_out(flame, row);
}

static void invert(struct flame_view *flame, struct browser *browser) {
    SCOPED(selection_free) struct selection selection = flame_selection(&flame->view, browser);
    flame->inverted ^= true;
    flame->wanted.count = flame->wanted_zoom.count = flame->first_depth = 0;
    refresh_flame(&flame->view, browser);
    if (selection_key(&selection, browser->query.grouping) != NONE)
        select_in_flame(&flame->view, browser, &selection);
}

static bool move_in_flame(struct flame_view *flame, struct browser *browser, enum action action, size_t box) {
    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        move_levels(flame, browser, action == ACTION_DOWN, 1);
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        move_levels(flame, browser, action == ACTION_PAGE_DOWN, flame->area.height / 2);
        return true;
    case ACTION_FRAME_LEFT:
    case ACTION_FRAME_RIGHT:
        move_along(flame, box, action == ACTION_FRAME_RIGHT);
        return true;
    case ACTION_FIRST:
        set_cursor(flame, ROOT_ROW);
        return true;
    case ACTION_LAST:
    case ACTION_HOTTEST_FRAME:
        set_cursor(flame, hottest_end(&flame->model, flame->boxes.items[box].row));
        return true;
    case ACTION_SEARCH_NEXT:
    case ACTION_SEARCH_PREVIOUS:
        step_to_match(flame, browser, action == ACTION_SEARCH_NEXT ? 1 : -1);
        return browser->search.text;
    default:
        return false;
    }
}

/* Up to the first frame that is wider, since zooming to an equally wide one changes nothing. */
static void zoom_out(struct flame_view *flame) {
    uint32_t zoom = flame->zoom;
    while (zoom != ROOT_ROW &&
           tree_model_row(&flame->model, zoom).weight == tree_model_row(&flame->model, flame->zoom).weight)
        zoom = tree_model_row(&flame->model, zoom).parent;
    set_zoom(flame, zoom);
}

static bool act_in_flame(struct view *view, struct browser *browser, enum action action) {
    struct flame_view *flame = (struct flame_view *)view;
    size_t box = flame_view_lay_out(flame);
    switch (action) {
    case ACTION_ZOOM:
        set_cursor(flame, flame->boxes.items[box].row);
        set_zoom(flame, flame->cursor);
        return true;
    case ACTION_ZOOM_OUT:
        zoom_out(flame);
        return true;
    case ACTION_BACK:
        if (flame->zoom == ROOT_ROW)
            return false;
        set_zoom(flame, ROOT_ROW);
        return true;
    case ACTION_FLIP:
        browser->settings.flame_root_on_top ^= true;
        return true;
    case ACTION_DIRECTION:
        invert(flame, browser);
        return true;
    default:
        return move_in_flame(flame, browser, action, box);
    }
}

static bool click_in_flame(struct view *view, struct browser *browser, int x, int y) {
    struct flame_view *flame = (struct flame_view *)view;
    size_t selected = flame_view_lay_out(flame);
    uint32_t column = (uint32_t)(x - flame->area.x);
    for (size_t at = 0; at < flame->boxes.count && area_holds(flame->area, x, y); at++) {
        const struct flame_box *box = &flame->boxes.items[at];
        if (flame_view_line(flame, browser, box->depth) != y - flame->area.y || column < box->x ||
            column >= box->x + box->width)
            continue;
        set_cursor(flame, box->row);
        if (at == selected)
            set_zoom(flame, box->row);
    }
    return true;
}

struct view *flame_view_create(void) {
    static const struct hint hints[] = {{ACTION_ZOOM, "zoom"},
                                        {ACTION_BACK, "zoom out"},
                                        {ACTION_ANNOTATE, "annotate"},
                                        {ACTION_SEARCH, "search"},
                                        {ACTION_DIRECTION, "invert"},
                                        {ACTION_FLIP, "flip"},
                                        {ACTION_HOTTEST_FRAME, "hottest"},
                                        {ACTION_INLINES, "inlines"},
                                        {ACTION_FOCUS, "focus"},
                                        {ACTION_HIDE_STANDARD, "hide std"},
                                        {0}};
    static const struct view_type type = {
        .contexts = PROFILE_CONTEXTS | IN_CONTEXT(CONTEXT_FLAME),
        .hints = hints,
        .free = free_flame,
        .refresh = refresh_flame,
        .draw = flame_view_draw,
        .describe = flame_view_describe,
        .act = act_in_flame,
        .click = click_in_flame,
        .searching = search_flame,
        .selection = flame_selection,
        .select = select_in_flame,
    };
    struct flame_view *flame = memory_zeroed(1, sizeof *flame);
    flame->view.type = &type;
    return &flame->view;
}
