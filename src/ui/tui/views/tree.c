/* Moving, folding and searching in the function list and the top-down tree. */
#include "ui/tui/views/tree.h"

#include "core/base/intern.h"
#include "ui/tui/views/tabs.h"

static void drop_anchor(struct tree_anchor *anchor) {
    result_free(&anchor->result);
    result_free(&anchor->summary);
    ARRAY_FREE(anchor->wanted);
}

static void free_tree(struct view *view) {
    struct tree_view *tree = (struct tree_view *)view;
    result_free(&tree->result);
    drop_anchor(&tree->anchor);
    ARRAY_FREE(tree->wanted);
    free(tree);
}

static const struct row *selected(const struct tree_view *tree) {
    return tree->scroll.cursor < tree->result->rows.count ? &tree->result->rows.items[tree->scroll.cursor] : NULL;
}

static void note_cursor(struct view *view, struct browser *browser) {
    (void)browser;
    struct tree_view *tree = (struct tree_view *)view;
    if (selected(tree))
        selection_path(tree->result, tree->scroll.cursor, &tree->wanted);
    tree->touched = true;
    drop_anchor(&tree->anchor);
}

static void copy_path(const tree_path *from, tree_path *to) {
    to->count = 0;
    ARRAY_EACH (identity, *from)
        ARRAY_PUSH(*to, *identity);
}

static struct tree_request layout_of(const struct tree_view *tree, const struct browser *browser) {
    const struct settings *settings = &browser->settings;
    enum tree_shape shape = settings->children == settings->other_direction ? SHAPE_CALLERS : SHAPE_CALLEES;
    return (struct tree_request){.shape = tree->top_down ? SHAPE_TOP_DOWN : shape,
                                 .order = settings->children || tree->top_down ? ORDER_BY_CHILDREN : ORDER_BY_SELF};
}

/* Lists the rows anew. The cursor keeps its screen line, and goes to the row that the request leads to, if any. */
static void ask_from(struct tree_view *tree, struct browser *browser, struct tree_request request,
                     struct tree_anchor from) {
    request.shape = layout_of(tree, browser).shape;
    request.order = layout_of(tree, browser).order;
    request.earlier = from.result;
    request.by_state = browser_has_state_columns(browser);
    request.event_columns = tree->view.event_columns;
    request.height = (uint32_t)tree->scroll.area.height;
    request.cursor_row = from.scroll.cursor;
    result_replace(&tree->result, browser_ask(browser, (struct request){REQUEST_TREE, .tree = request}));
    tree->scroll = from.scroll;
    uint32_t cursor = tree->result->cursor;
    scroll_hold(&tree->scroll, tree->result->rows.count, cursor == NONE ? from.scroll.cursor : cursor);
}

static struct tree_anchor anchor_here(const struct tree_view *tree) {
    return (struct tree_anchor){tree->result, tree->view.basis.summary, tree->scroll};
}

static void ask(struct tree_view *tree, struct browser *browser, struct tree_request request) {
    drop_anchor(&tree->anchor);
    ask_from(tree, browser, request, anchor_here(tree));
}

static void act_on_selected(struct tree_view *tree, struct browser *browser, enum tree_action action) {
    selection_path(tree->result, tree->scroll.cursor, &tree->wanted);
    ask(tree, browser, (struct tree_request){action, .cursor = tree->wanted, .search = browser->search.text});
}

/* After `ask`: scrolls from `top` only if the cursor has left that page. */
static void jump_from(struct tree_view *tree, size_t top) {
    tree->scroll.top = top;
    if (tree->scroll.area.height)
        scroll_jump(&tree->scroll, tree->scroll.cursor);
    note_cursor(&tree->view, NULL);
}

static bool have_same_paths(const struct query *first, const struct query *second) {
    return first->no_inlines == second->no_inlines && first->templates == second->templates &&
           first->grouping == second->grouping && first->transforms.count == second->transforms.count;
}

/* A running session's refreshes come when they will, and each goes on from the last. */
static struct tree_anchor find_anchor(struct tree_view *tree, const struct browser *browser) {
    if (browser->session && !browser->live.finished)
        drop_anchor(&tree->anchor);
    if (tree->anchor.result) {
        copy_path(&tree->anchor.wanted, &tree->wanted);
    } else if (tree->result && tree->view.basis.summary != browser->latest) {
        tree->anchor = anchor_here(tree);
        result_hold(tree->anchor.result);
        result_hold(tree->anchor.summary);
        copy_path(&tree->wanted, &tree->anchor.wanted);
    }
    return tree->anchor.result ? tree->anchor : anchor_here(tree);
}

static void refresh_tree(struct view *view, struct browser *browser) {
    struct tree_view *tree = (struct tree_view *)view;
    struct tree_anchor from = find_anchor(tree, browser);
    const struct query *earlier = from.result ? &from.summary->summary.query : &browser->query;
    struct tree_request layout = layout_of(tree, browser);
    bool turned = from.result && (layout.shape != from.result->shape || layout.order != from.result->order);
    bool reshaped = !have_same_paths(earlier, &browser->query);
    /* The cursor's row number means nothing under another grouping. */
    if (earlier->grouping != browser->query.grouping)
        from.scroll.cursor = from.scroll.top = 0;
    if (turned && tree->wanted.count) {
        tree->wanted.items[0] = ARRAY_LAST(tree->wanted);
        tree->wanted.count = 1;
    }
    bool follows_top = !tree->touched && !from.scroll.cursor && !turned && !reshaped;
    ask_from(tree, browser,
             (struct tree_request){reshaped && !turned ? TREE_CARRY_FOLDS : TREE_STAY,
                                   .cursor = follows_top ? (tree_path){0} : tree->wanted},
             from);
    /* After a toggle, the heaviest rows stay in sight, even if the cursor then changes its screen line. */
    bool fits_from_top = tree->scroll.cursor < (size_t)tree->scroll.area.height;
    if (!from.scroll.top && fits_from_top && (!tree->touched || turned || reshaped))
        tree->scroll.top = 0;
    if ((follows_top || !tree->wanted.count) && selected(tree))
        selection_path(tree->result, tree->scroll.cursor, &tree->wanted);
}

/* Scrolls so that what has just opened shows, as far as the cursor can stay on the screen. */
static void show_children(struct tree_view *tree) {
    size_t end = tree->scroll.cursor + 1;
    while (end < tree->result->rows.count && tree->result->rows.items[end].depth > selected(tree)->depth)
        end++;
    size_t height = (size_t)tree->scroll.area.height;
    if (end > tree->scroll.top + height)
        tree->scroll.top = LESSER(end - height, tree->scroll.cursor);
}

static void fold_or_unfold(struct tree_view *tree, struct browser *browser, enum action action) {
    const struct row *row = selected(tree);
    if (action == ACTION_FOLD && !row->tree.open) {
        if (row->depth)
            scroll_jump(&tree->scroll, row->parent);
    } else if (action == ACTION_UNFOLD && row->tree.open) {
        scroll_act(&tree->scroll, ACTION_DOWN);
    } else if (row->has_children) {
        act_on_selected(tree, browser, row->tree.open ? TREE_FOLD : TREE_UNFOLD);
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
        fold_or_unfold(tree, browser, action);
        break;
    case ACTION_UNFOLD_HOTTEST:
        act_on_selected(tree, browser, TREE_UNFOLD_HOTTEST);
        show_children(tree);
        break;
    case ACTION_UNFOLD_ALL:
        act_on_selected(tree, browser, TREE_UNFOLD_ALL);
        if (tree->result->tree.cut_short)
            browser_say(browser, "The heaviest branches are unfolded; there are too many for all");
        break;
    case ACTION_FOLD_ALL:
        act_on_selected(tree, browser, TREE_FOLD_ALL);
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
    if (place == SIZE_MAX || abs(x - tree_mark_x(tree, &tree->result->rows.items[place])) > 1)
        return false;
    tree->scroll.cursor = place;
    return act_in_tree(view, browser, ACTION_TOGGLE_FOLD);
}

static bool row_matches(struct view *view, const struct browser *browser, size_t row) {
    return browser_matches(browser, ((struct tree_view *)view)->result->rows.items[row].label);
}

/* The function list has a row for everything. The top-down tree opens at the heaviest place of each heavy match. */
static void reveal_matches(struct view *view, struct browser *browser) {
    struct tree_view *tree = (struct tree_view *)view;
    if (!tree->top_down || !selected(tree))
        return;
    size_t top = tree->scroll.top;
    act_on_selected(tree, browser, TREE_REVEAL_MATCHES);
    jump_from(tree, top);
}

static struct selection tree_selection(struct view *view, struct browser *browser) {
    (void)browser;
    const struct tree_view *tree = (struct tree_view *)view;
    return selection_at(tree->result, tree->scroll.cursor);
}

static void select_in_tree(struct view *view, struct browser *browser, const struct selection *selection) {
    struct tree_view *tree = (struct tree_view *)view;
    size_t top = tree->scroll.top;
    ask(tree, browser, (struct tree_request){TREE_SELECT, .selection = selection});
    if (tree->result->cursor != NONE)
        jump_from(tree, top);
}

static const struct hint list_hints[] = {{ACTION_TOGGLE_FOLD, "unfold"},
                                         {ACTION_ANNOTATE, "annotate"},
                                         {ACTION_CHILDREN, "self/children"},
                                         {ACTION_MINE, "my code"},
                                         {ACTION_SEARCH, "search"},
                                         {ACTION_DIRECTION, "callers/callees"},
                                         {ACTION_INLINES, "inlines"},
                                         {ACTION_TEMPLATES, "templates"},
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
                                             {ACTION_MINE, "my code"},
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
