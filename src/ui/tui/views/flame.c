/* Moving, zooming and searching in the flame graph. */
#include "ui/tui/views/flame.h"

#include "core/base/text.h"
#include "ui/tui/views/tabs.h"

static void free_flame(struct view *view) {
    struct flame_view *flame = (struct flame_view *)view;
    result_free(&flame->result);
    free(flame->searched);
    free(flame);
}

/* A request that leaves the cursor and the zoom where they are. */
static struct flame_request request_for(const struct flame_view *flame, enum flame_action action) {
    return (struct flame_request){action, .cursor = flame->result->flame.cursor, .zoom = flame->result->flame.zoom};
}

static void ask(struct flame_view *flame, struct browser *browser, struct flame_request request) {
    request.inverted = flame->inverted;
    request.width = flame->area.width ? (uint32_t)flame->area.width : 80;
    request.height = (uint32_t)flame->area.height;
    request.search = browser->search.text;
    flame->laid_out = flame->area;
    result_replace(&flame->result, browser_ask(browser, (struct request){REQUEST_FLAME, .flame = request}));
    free(flame->searched);
    flame->searched = text_copy(browser->search.text);
    flame->scroll.cursor = flame->result->cursor;
    if (request.action != FLAME_STAY)
        flame->scroll.column = 0;
}

static void refresh_flame(struct view *view, struct browser *browser) {
    struct flame_view *flame = (struct flame_view *)view;
    ask(flame, browser, request_for(flame, FLAME_STAY));
}

/* Takes the cursor and the zoom to these boxes, and then acts. NONE leaves either where it is. */
static void go_to(struct flame_view *flame, struct browser *browser, uint32_t cursor, uint32_t zoom,
                  enum flame_action action) {
    struct flame_request request = request_for(flame, action);
    tree_path paths[2] = {0};
    selection_path(flame->result, cursor, &paths[0]);
    selection_path(flame->result, zoom, &paths[1]);
    request.cursor = cursor == NONE ? request.cursor : paths[0];
    request.zoom = zoom == NONE ? request.zoom : paths[1];
    ask(flame, browser, request);
    flame->scroll.column = 0;
    ARRAY_FREE(paths[0]);
    ARRAY_FREE(paths[1]);
}

static void move_along(struct flame_view *flame, bool right) {
    const struct row *boxes = flame->result->rows.items;
    size_t next = right ? flame->scroll.cursor + 1 : flame->scroll.cursor - 1;
    if (next < flame->result->rows.count && boxes[next].depth == boxes[flame->scroll.cursor].depth) {
        flame->scroll.cursor = next;
        flame->scroll.column = 0;
    }
}

/* The child that lies under the column `reach`, else the first; NONE if there is none. */
static uint32_t child_at(const struct result *result, uint32_t parent, uint32_t reach) {
    uint32_t found = NONE;
    for (uint32_t at = parent + 1; at < result->rows.count; at++) {
        const struct row *row = &result->rows.items[at];
        if (row->parent == parent && (found == NONE || (row->box.x < reach && reach <= row->box.x + row->box.width)))
            found = at;
    }
    return found;
}

/* Towards the root and back again retraces the same boxes. */
static void move_levels(struct flame_view *flame, bool outwards, int count) {
    const struct row *boxes = flame->result->rows.items;
    uint32_t box = (uint32_t)flame->scroll.cursor;
    if (!flame->scroll.column)
        flame->scroll.column = boxes[box].box.x + 1;
    for (uint32_t next;
         count-- && (next = outwards ? child_at(flame->result, box, flame->scroll.column) : boxes[box].parent) != NONE;)
        box = next;
    flame->scroll.cursor = box;
}

static bool move_in_flame(struct view *view, const struct browser *browser, enum action action) {
    struct flame_view *flame = (struct flame_view *)view;
    bool outwards = (action == ACTION_DOWN || action == ACTION_PAGE_DOWN) == browser->settings.flame_root_on_top;
    if (action == ACTION_UP || action == ACTION_DOWN)
        move_levels(flame, outwards, 1);
    else if (action == ACTION_PAGE_UP || action == ACTION_PAGE_DOWN)
        move_levels(flame, outwards, flame->area.height / 2);
    else if (action == ACTION_FRAME_LEFT || action == ACTION_FRAME_RIGHT)
        move_along(flame, action == ACTION_FRAME_RIGHT);
    else if (action == ACTION_FIRST)
        flame->scroll.cursor = flame->scroll.column = 0;
    else
        return false;
    return true;
}

static void follow_cursor(struct view *view, struct browser *browser) {
    struct flame_view *flame = (struct flame_view *)view;
    uint32_t column = flame->scroll.column;
    if (flame->scroll.cursor != flame->result->cursor)
        go_to(flame, browser, (uint32_t)flame->scroll.cursor, NONE, FLAME_STAY);
    flame->scroll.column = column;
}

static void search_flame(struct view *view, struct browser *browser) {
    struct flame_view *flame = (struct flame_view *)view;
    ask(flame, browser, request_for(flame, FLAME_FIRST_MATCH));
}

static struct selection flame_selection(struct view *view, struct browser *browser) {
    (void)browser;
    const struct result *result = ((struct flame_view *)view)->result;
    return selection_at(result, result->cursor);
}

static void select_in_flame(struct view *view, struct browser *browser, const struct selection *selection) {
    struct flame_view *flame = (struct flame_view *)view;
    struct flame_request request = request_for(flame, FLAME_SELECT);
    request.selection = selection;
    ask(flame, browser, request);
}

static void invert(struct flame_view *flame, struct browser *browser) {
    SCOPED(selection_free) struct selection selection = flame_selection(&flame->view, browser);
    bool is_row = selection_key(&selection, browser->query.grouping) != NONE;
    flame->inverted ^= true;
    flame->scroll.top = 0;
    ask(flame, browser, (struct flame_request){is_row ? FLAME_SELECT : FLAME_STAY, .selection = &selection});
}

/* Up to the first frame that is wider, since zooming to an equally wide one changes nothing. */
static void zoom_out(struct flame_view *flame, struct browser *browser) {
    const struct row *boxes = flame->result->rows.items;
    uint32_t zoom = flame->result->flame.zoom_box;
    while (zoom && boxes[zoom].box.weight == boxes[flame->result->flame.zoom_box].box.weight)
        zoom = boxes[zoom].parent;
    go_to(flame, browser, NONE, zoom, FLAME_STAY);
}

static bool act_in_flame(struct view *view, struct browser *browser, enum action action) {
    struct flame_view *flame = (struct flame_view *)view;
    switch (action) {
    case ACTION_ZOOM:
        go_to(flame, browser, flame->result->cursor, flame->result->cursor, FLAME_STAY);
        return true;
    case ACTION_ZOOM_OUT:
        zoom_out(flame, browser);
        return true;
    case ACTION_BACK:
        if (!flame->result->flame.zoom_box)
            return false;
        go_to(flame, browser, NONE, 0, FLAME_STAY);
        return true;
    case ACTION_FLIP:
        browser->settings.flame_root_on_top ^= true;
        return true;
    case ACTION_DIRECTION:
        invert(flame, browser);
        return true;
    case ACTION_LAST:
    case ACTION_HOTTEST_FRAME:
        go_to(flame, browser, flame->result->cursor, NONE, FLAME_HOTTEST);
        return true;
    case ACTION_SEARCH_NEXT:
    case ACTION_SEARCH_PREVIOUS:
        if (browser->search.text)
            ask(flame, browser,
                request_for(flame, action == ACTION_SEARCH_NEXT ? FLAME_NEXT_MATCH : FLAME_PREVIOUS_MATCH));
        return browser->search.text;
    default:
        if (!move_in_flame(view, browser, action))
            return false;
        follow_cursor(view, browser);
        return true;
    }
}

static bool click_in_flame(struct view *view, struct browser *browser, int x, int y) {
    struct flame_view *flame = (struct flame_view *)view;
    uint32_t column = (uint32_t)(x - flame->area.x);
    for (uint32_t at = 0; at < flame->result->rows.count && area_holds(flame->area, x, y); at++) {
        const struct row *row = &flame->result->rows.items[at];
        if (flame_view_line(flame, browser, row->depth) == y - flame->area.y && column - row->box.x < row->box.width) {
            go_to(flame, browser, at, at == flame->result->cursor ? at : NONE, FLAME_STAY);
            break;
        }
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
                                        {ACTION_MINE, "my code"},
                                        {0}};
    static const struct view_type type = {
        .contexts = PROFILE_CONTEXTS | IN_CONTEXT(CONTEXT_FLAME),
        .hints = hints,
        .free = free_flame,
        .refresh = refresh_flame,
        .draw = flame_view_draw,
        .describe = flame_view_describe,
        .act = act_in_flame,
        .move = move_in_flame,
        .moved = follow_cursor,
        .click = click_in_flame,
        .searching = search_flame,
        .selection = flame_selection,
        .select = select_in_flame,
    };
    struct flame_view *flame = memory_zeroed(1, sizeof *flame);
    flame->view = (struct view){&type, &flame->scroll};
    flame->result = result_create();
    return &flame->view;
}
