#include "ui/tui/actions/search.h"

static bool has_rows(const struct view *view) {
    return view->type->matches && view_has_result(view);
}

static void move_to(struct view *view, struct browser *browser, size_t row) {
    scroll_jump(view->scroll, row);
    if (view->type->moved)
        view->type->moved(view, browser);
}

struct scan {
    struct view *view;
    const struct browser *browser;
    size_t first, count, found;
    bool forward;
};

static void scan_rows(void *context, struct progress progress) {
    (void)progress;
    struct scan *scan = context;
    for (size_t step = 0; step < scan->count && scan->found == SIZE_MAX; step++) {
        size_t row = (scan->first + (scan->forward ? step : scan->count - step)) % scan->count;
        if (scan->view->type->matches(scan->view, scan->browser, row))
            scan->found = row;
    }
}

size_t search_find(struct view *view, struct browser *browser, size_t first, bool forward) {
    struct scan scan = {view, browser, first, view->scroll->count, SIZE_MAX, forward};
    if (!view->type->refresh) /* it is short, and drawing may change its rows */
        scan_rows(&scan, (struct progress){0});
    else
        browser_work(browser, JOB_REQUEST, scan_rows, &scan);
    return scan.found;
}

static bool find_from(struct view *view, struct browser *browser, size_t first, bool forward) {
    size_t row = search_find(view, browser, first, forward);
    if (row != SIZE_MAX)
        move_to(view, browser, row);
    return row != SIZE_MAX;
}

static void take_text(struct browser *browser, enum prompt_event event, const char *text) {
    struct search *search = &browser->search;
    struct view *view = browser_view(browser);
    search_set(search, event == PROMPT_CANCELLED ? "" : text);
    if (has_rows(view) && browser->search_origin < view->scroll->count)
        move_to(view, browser, browser->search_origin);
    if (!search->text)
        return;
    if (event == PROMPT_ENTERED && view->type->searching)
        view->type->searching(view, browser);
    if (has_rows(view) && !find_from(view, browser, view->scroll->cursor, true) && event == PROMPT_ENTERED) {
        browser_warn(browser, "Nothing here matches '%s'", text);
        search_clear(search);
    }
}

void search_begin(struct browser *browser) {
    const struct view *view = browser_view(browser);
    browser->search_origin = view->scroll->cursor;
    browser->search_depth = browser->stack.count;
    prompt_open(&browser->prompt, "Search: ", "", take_text);
    browser->prompt.is_search = true;
}

void search_step(struct browser *browser, bool forward) {
    struct view *view = browser_view(browser);
    if (!browser->search.text) {
        browser_warn(browser, "There is no search yet. %s starts one",
                     keymap_first(&browser->settings.keymap, ACTION_SEARCH).text);
        return;
    }
    if (!has_rows(view))
        return;
    size_t from = view->scroll->cursor;
    if (!find_from(view, browser, forward ? from + 1 : from + view->scroll->count - 1, forward))
        browser_warn(browser, "Nothing here matches '%s'", browser->search.text);
    else if (view->scroll->cursor == from)
        browser_say(browser, "This is the only match");
    else if ((view->scroll->cursor < from) == forward)
        browser_say(browser, "The search went on from the %s", forward ? "top" : "bottom");
}
