/* A diff's threads. Two recordings share no threads, so each row is all those of one name. */
#include "ui/tui/actions/filters.h"
#include "ui/tui/views/cells.h"
#include "ui/tui/views/tabs.h"

struct compared_threads {
    struct view view;
    struct scroll scroll;
    const struct result *result;
};

static struct compared_threads *own(struct view *view) {
    return (struct compared_threads *)view;
}

static void free_view(struct view *view) {
    result_free(&own(view)->result);
    free(view);
}

static void refresh(struct view *view, struct browser *browser) {
    struct compared_threads *self = own(view);
    result_replace(&self->result, browser_ask(browser, (struct request){REQUEST_COMPARED_THREADS}));
    scroll_hold(&self->scroll, self->result->rows.count, self->scroll.cursor);
}

static bool act(struct view *view, struct browser *browser, enum action action) {
    const struct compared_threads *self = own(view);
    if ((action != ACTION_OPEN_THREAD && action != ACTION_ONLY_THREAD) || !self->result->rows.count)
        return false;
    const char *name = self->result->rows.items[self->scroll.cursor].name;
    if (!name) {
        browser_warn(browser, "Threads without a name cannot be matched");
        return true;
    }
    filters_choose_thread(browser, &(struct thread_row){.tid = -1, .name = name}, false);
    if (action == ACTION_OPEN_THREAD)
        browser_show_tab(browser, TAB_FUNCTIONS);
    return true;
}

static void draw(struct view *view, const struct browser *browser, struct area area) {
    struct compared_threads *self = own(view);
    struct pen pen = pen_line(&browser->canvas, area_take_top(&area, area.height > 2), 0, ROLE_COLUMNS);
    cells_change_headings(&pen, "Change▼");
    pen_text(&pen, ROLE_TEXT, "  Threads, by name");
    struct area bar = area_take_right(&area, area.width > 20);
    scroll_place(&self->scroll, area);
    if (!self->result->rows.count)
        cells_explain_emptiness(browser, area);
    for (size_t at = self->scroll.top; at < scroll_end(&self->scroll); at++) {
        const struct row *row = &self->result->rows.items[at];
        pen = pen_line(&browser->canvas, area, (int)(at - self->scroll.top),
                       at == self->scroll.cursor ? ROLE_SELECTED : ROLE_TEXT);
        cells_row_change(browser, &pen, row);
        pen_skip(&pen, 2);
        pen_clipped(&pen, browser_matches(browser, row->label) ? ROLE_MATCH : ROLE_TEXT, row->label);
    }
    scroll_draw_bar(&self->scroll, &browser->canvas, bar);
}

static bool matches(struct view *view, const struct browser *browser, size_t row) {
    return browser_matches(browser, own(view)->result->rows.items[row].label);
}

struct view *compared_threads_view_create(void) {
    static const struct hint hints[] = {
        {ACTION_OPEN_THREAD, "functions"}, {ACTION_UNDO, "undo"}, {ACTION_PERCENT, "shares"}, {0}};
    static const struct view_type type = {
        .contexts = PROFILE_CONTEXTS | IN_CONTEXT(CONTEXT_THREADS),
        .hints = hints,
        .free = free_view,
        .refresh = refresh,
        .draw = draw,
        .act = act,
        .matches = matches,
    };
    struct compared_threads *self = memory_zeroed(1, sizeof *self);
    self->view = (struct view){&type, &self->scroll};
    return &self->view;
}
