#include "ui/tui/actions/search.h"

static bool has_rows(const struct view *view) {
    return view->scroll && view->type->matches;
}

static void move_to(struct view *view, struct browser *browser, size_t row) {
    scroll_jump(view->scroll, row);
    if (view->type->moved)
        view->type->moved(view, browser);
}

/* Looks at each row once, from `first` on and around the end. */
static bool find_from(struct view *view, struct browser *browser, size_t first, bool forward) {
    size_t count = view->scroll->count;
    for (size_t step = 0; step < count; step++) {
        size_t row = (first + (forward ? step : count - step)) % count;
        if (view->type->matches(view, browser, row)) {
            move_to(view, browser, row);
            return true;
        }
    }
    return false;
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
    browser->search_origin = view->scroll ? view->scroll->cursor : 0;
    browser->search_depth = browser->stack.count;
    prompt_open(&browser->prompt, "Search: ", "", take_text);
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
