/* Moving, folding and searching in the function list and the top-down tree. */
#include "ui/tui/views/tree.h"

#include "ui/tui/views/tabs.h"

enum {
    REVEALED_MATCHES = 40,
};

static void free_tree(struct view *view) {
    struct tree_view *tree = (struct tree_view *)view;
    for (size_t at = 0; at < EVENT_COLUMNS; at++) {
        tree_model_free(&tree->events[at].model);
        analysis_free(&tree->events[at].analysis);
    }
    tree_rows_free(&tree->rows);
    ARRAY_FREE(tree->wanted);
    free(tree);
}

static const struct tree_row *selected(const struct tree_view *tree) {
    return tree->scroll.cursor < tree->rows.list.count ? &tree->rows.list.items[tree->scroll.cursor] : NULL;
}

static void note_cursor(struct view *view, struct browser *browser) {
    (void)browser;
    struct tree_view *tree = (struct tree_view *)view;
    if (selected(tree))
        tree_model_path_of(&tree->rows.model, selected(tree)->row, &tree->wanted);
    tree->touched = true;
}

/* Lists the rows anew, with the cursor on this one and on its screen line; or for ROOT_ROW, where it was. */
static void relist(struct tree_view *tree, uint32_t row) {
    tree_rows_reveal(&tree->rows, row);
    tree_rows_list(&tree->rows);
    size_t place = tree_rows_find(&tree->rows, row);
    scroll_hold(&tree->scroll, tree->rows.list.count, place == SIZE_MAX ? tree->scroll.cursor : place);
}

static void jump_to(struct tree_view *tree, uint32_t row) {
    size_t top = tree->scroll.top;
    relist(tree, row);
    tree->scroll.top = top;
    if (tree->scroll.area.height)
        scroll_jump(&tree->scroll, tree->scroll.cursor);
    note_cursor(&tree->view, NULL);
}

static uint64_t hash_reshaping(const struct query *query) {
    uint64_t parts[] = {query->no_inlines, query->templates, query->grouping, query->transforms.count};
    return hash_bytes(parts, sizeof parts, 0);
}

static void refresh_tree(struct view *view, struct browser *browser) {
    struct tree_view *tree = (struct tree_view *)view;
    const struct settings *settings = &browser->settings;
    enum tree_shape shape = settings->children == settings->other_direction ? SHAPE_CALLERS : SHAPE_CALLEES;
    enum tree_order order = settings->children || tree->top_down ? ORDER_BY_CHILDREN : ORDER_BY_SELF;
    if (tree->top_down)
        shape = SHAPE_TOP_DOWN;
    bool turned = shape != tree->shape || order != tree->order;
    bool reshaped = tree->reshaping != hash_reshaping(&browser->query);
    /* A place among functions says nothing of where to be among lines. */
    if (tree->grouping != browser->query.grouping)
        tree->scroll.cursor = tree->scroll.top = 0;
    tree->grouping = browser->query.grouping;
    bool was_at_top = !tree->scroll.top;
    if (turned && tree->wanted.count) {
        tree->wanted.items[0] = ARRAY_LAST(tree->wanted);
        tree->wanted.count = 1;
    }
    tree->shape = shape;
    tree->order = order;
    tree->reshaping = hash_reshaping(&browser->query);
    tree->rows.seed = shape;
    tree_model_free(&tree->rows.model);
    browser_tree_model(browser, shape, order, &tree->rows.model);
    if (reshaped && !turned)
        tree_rows_carry_folds(&tree->rows);

    bool follows_top = !tree->touched && !tree->scroll.cursor && !turned && !reshaped;
    relist(tree, follows_top ? ROOT_ROW : tree_model_follow(&tree->rows.model, &tree->wanted));
    /* A toggle should not push the heaviest rows out of sight for the sake of a line. */
    bool fits_from_top = tree->scroll.cursor < (size_t)tree->scroll.area.height;
    if (was_at_top && fits_from_top && (!tree->touched || turned || reshaped))
        tree->scroll.top = 0;
    if ((follows_top || !tree->wanted.count) && selected(tree))
        tree_model_path_of(&tree->rows.model, selected(tree)->row, &tree->wanted);
}

static void set_open(struct tree_view *tree, bool open) {
    uint32_t row = selected(tree)->row;
    tree_rows_set_open(&tree->rows, row, open);
    /* A chain without choices opens to its end, or to the next choice. */
    for (uint32_t link = row, opened = 0; open && opened < (uint32_t)tree->scroll.area.height / 2; opened++) {
        struct model_row at = tree_model_open(&tree->rows.model, link);
        if (at.child_count != 1)
            break;
        link = at.first_child;
        tree_rows_set_open(&tree->rows, link, true);
    }
    relist(tree, row);
}

/* Scrolls so that what has just opened shows, as far as the cursor can stay on the screen. */
static void show_children(struct tree_view *tree) {
    size_t end = tree->scroll.cursor + 1;
    while (end < tree->rows.list.count && tree->rows.list.items[end].depth > selected(tree)->depth)
        end++;
    size_t height = (size_t)tree->scroll.area.height;
    if (end > tree->scroll.top + height)
        tree->scroll.top = LESSER(end - height, tree->scroll.cursor);
}

static void unfold_hottest(struct tree_view *tree) {
    uint32_t row = selected(tree)->row;
    uint32_t end = row;
    for (struct model_row at; (at = tree_model_open(&tree->rows.model, end)).child_count;)
        end = at.first_child;
    tree_rows_reveal(&tree->rows, end);
    relist(tree, row);
    show_children(tree);
}

static uint32_t top_row_of(const struct tree_model *model, uint32_t row) {
    while (tree_model_row(model, row).parent != ROOT_ROW)
        row = tree_model_row(model, row).parent;
    return row;
}

static void fold_or_unfold(struct tree_view *tree, enum action action) {
    const struct tree_row *row = selected(tree);
    struct model_row at = tree_model_row(&tree->rows.model, row->row);
    if (action == ACTION_FOLD && !row->open) {
        if (row->depth)
            jump_to(tree, at.parent);
    } else if (action == ACTION_UNFOLD && row->open) {
        scroll_act(&tree->scroll, ACTION_DOWN);
    } else if (at.has_children) {
        set_open(tree, !row->open);
        show_children(tree);
    }
}

static bool act_in_tree(struct view *view, struct browser *browser, enum action action) {
    struct tree_view *tree = (struct tree_view *)view;
    if (!selected(tree))
        return false;
    switch (action) {
    case ACTION_TOGGLE_FOLD:
    case ACTION_FOLD:
    case ACTION_UNFOLD:
        fold_or_unfold(tree, action);
        break;
    case ACTION_UNFOLD_HOTTEST:
        unfold_hottest(tree);
        break;
    case ACTION_UNFOLD_ALL:
        if (!tree_rows_open_all(&tree->rows))
            browser_say(browser, "The heaviest branches are unfolded; there are too many for all");
        relist(tree, selected(tree)->row);
        break;
    case ACTION_FOLD_ALL:
        map_free(&tree->rows.open_paths);
        relist(tree, top_row_of(&tree->rows.model, selected(tree)->row));
        if (tree->scroll.cursor < (size_t)tree->scroll.area.height)
            tree->scroll.top = 0;
        break;
    default:
        return false;
    }
    note_cursor(view, browser);
    return true;
}

static bool click_in_tree(struct view *view, struct browser *browser, int x, int y) {
    struct tree_view *tree = (struct tree_view *)view;
    size_t place = scroll_row_at(&tree->scroll, x, y);
    if (place == SIZE_MAX || abs(x - tree_mark_x(tree, &tree->rows.list.items[place])) > 1)
        return false;
    tree->scroll.cursor = place;
    return act_in_tree(view, browser, ACTION_TOGGLE_FOLD);
}

static bool row_matches(struct view *view, struct browser *browser, size_t row) {
    const struct tree_view *tree = (struct tree_view *)view;
    return browser_matches(browser, tree_model_label(&tree->rows.model, tree->rows.list.items[row].row));
}

/* The function list has a row for everything. The top-down tree opens at the heaviest place of each heavy match. */
static void reveal_matches(struct view *view, struct browser *browser) {
    struct tree_view *tree = (struct tree_view *)view;
    if (!tree->top_down || !selected(tree))
        return;
    SCOPED(tree_model_free) struct tree_model list;
    browser_tree_model(browser, SHAPE_CALLEES, ORDER_BY_CHILDREN, &list);
    struct model_row root = tree_model_row(&list, ROOT_ROW);
    uint32_t heaviest = selected(tree)->row;
    size_t found = 0;
    for (uint32_t row = root.first_child; row < root.first_child + root.child_count && found < REVEALED_MATCHES; row++)
        if (browser_matches(browser, tree_model_label(&list, row))) {
            struct selection match = selection_of_key(browser_analysis(browser), tree_model_keys(&list, row),
                                                      tree_model_row(&list, row).key);
            uint32_t place = selection_find(&match, &tree->rows.model, tree->shape);
            tree_rows_reveal(&tree->rows, place);
            heaviest = found++ ? heaviest : place;
        }
    jump_to(tree, heaviest);
}

static struct selection tree_selection(struct view *view, struct browser *browser) {
    (void)browser;
    const struct tree_view *tree = (struct tree_view *)view;
    uint32_t branch;
    const struct lazy_tree *lazy =
        tree_model_side(&tree->rows.model, selected(tree) ? selected(tree)->row : ROOT_ROW, &branch);
    return selection_of_branch(lazy, branch);
}

static void select_in_tree(struct view *view, struct browser *browser, const struct selection *selection) {
    (void)browser;
    struct tree_view *tree = (struct tree_view *)view;
    uint32_t row = selection_find(selection, &tree->rows.model, tree->shape);
    if (row != ROOT_ROW)
        jump_to(tree, row);
}

static const struct hint list_hints[] = {{ACTION_TOGGLE_FOLD, "unfold"},
                                         {ACTION_ANNOTATE, "annotate"},
                                         {ACTION_CHILDREN, "self/children"},
                                         {ACTION_SEARCH, "search"},
                                         {ACTION_DIRECTION, "callers/callees"},
                                         {ACTION_INLINES, "inlines"},
                                         {ACTION_TEMPLATES, "templates"},
                                         {ACTION_HIDE_STANDARD, "hide std"},
                                         {ACTION_FOCUS, "focus"},
                                         {ACTION_GROUPING, "lines"},
                                         {0}};

static const struct hint top_down_hints[] = {{ACTION_TOGGLE_FOLD, "unfold"},
                                             {ACTION_UNFOLD_HOTTEST, "hottest path"},
                                             {ACTION_ANNOTATE, "annotate"},
                                             {ACTION_SEARCH, "search"},
                                             {ACTION_FOCUS, "focus"},
                                             {ACTION_INLINES, "inlines"},
                                             {ACTION_TEMPLATES, "templates"},
                                             {ACTION_HIDE_STANDARD, "hide std"},
                                             {ACTION_COLLAPSE, "collapse recursion"},
                                             {0}};

#define TREE_TYPE(its_hints)                                                                                           \
    {                                                                                                                  \
        .contexts = PROFILE_CONTEXTS | IN_CONTEXT(CONTEXT_TREE), .hints = (its_hints), .free = free_tree,              \
        .refresh = refresh_tree, .draw = tree_draw, .describe = tree_describe, .act = act_in_tree,                     \
        .moved = note_cursor, .click = click_in_tree, .matches = row_matches, .searching = reveal_matches,             \
        .selection = tree_selection, .select = select_in_tree,                                                         \
    }

struct view *tree_view_create(bool top_down) {
    static const struct view_type types[] = {TREE_TYPE(list_hints), TREE_TYPE(top_down_hints)};
    struct tree_view *tree = memory_zeroed(1, sizeof *tree);
    tree->view = (struct view){&types[top_down], &tree->scroll};
    tree->top_down = top_down;
    return &tree->view;
}
