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
    result_replace(&flame->result, browser_ask(browser, (struct request){REQUEST_FLAME, .flame = request}));
    free(flame->searched);
    flame->searched = text_copy(browser->search.text);
    if (request.action != FLAME_STAY)
        flame->reach = 0;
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
    flame->reach = 0;
    ARRAY_FREE(paths[0]);
    ARRAY_FREE(paths[1]);
}

static void move_along(struct flame_view *flame, struct browser *browser, bool right) {
    const struct row *boxes = flame->result->rows.items;
    uint32_t box = flame->result->cursor;
    uint32_t next = right ? box + 1 : box - 1;
    if (next < flame->result->rows.count && boxes[next].depth == boxes[box].depth)
        go_to(flame, browser, next, NONE, FLAME_STAY);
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
static void move_levels(struct flame_view *flame, struct browser *browser, bool down, int count) {
    const struct result *result = flame->result;
    bool outwards = down == browser->settings.flame_root_on_top;
    uint32_t box = result->cursor;
    uint32_t reach = flame->reach ? flame->reach : result->rows.items[box].box.x + 1;
    for (uint32_t next;
         count-- && (next = outwards ? child_at(result, box, reach) : result->rows.items[box].parent) != NONE;)
        box = next;
    if (box != result->cursor)
        go_to(flame, browser, box, NONE, FLAME_STAY);
    flame->reach = reach;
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
    flame->first_depth = 0;
    ask(flame, browser, (struct flame_request){is_row ? FLAME_SELECT : FLAME_STAY, .selection = &selection});
}

static bool move_in_flame(struct flame_view *flame, struct browser *browser, enum action action) {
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
        move_along(flame, browser, action == ACTION_FRAME_RIGHT);
        return true;
    case ACTION_FIRST:
        go_to(flame, browser, 0, NONE, FLAME_STAY);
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
        return false;
    }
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
    default:
        return move_in_flame(flame, browser, action);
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
        .click = click_in_flame,
        .searching = search_flame,
        .selection = flame_selection,
        .select = select_in_flame,
    };
    struct flame_view *flame = memory_zeroed(1, sizeof *flame);
    flame->view.type = &type;
    flame->result = result_create();
    return &flame->view;
}
