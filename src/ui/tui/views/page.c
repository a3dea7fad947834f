#include "ui/tui/views/page.h"

#include "core/base/text.h"

#define REWRITE_TIME (100 * MILLISECOND) /* the least between two, for a page that grows */

static void clear_lines(struct page *page) {
    ARRAY_FREE(page->lines);
    buffer_free(&page->texts);
}

static uint32_t add_text(struct page *page, const char *text) {
    uint32_t offset = (uint32_t)page->texts.count;
    buffer_add(&page->texts, text, strlen(text) + 1);
    return offset;
}

static const char *text_at(const struct page *page, uint32_t offset) {
    return offset == NONE ? NULL : (const char *)page->texts.items + offset;
}

static void free_page(struct view *view) {
    struct page *page = (struct page *)view;
    clear_lines(page);
    result_free(&page->result);
    free(page);
}

static int lead_cells(const struct page *page) {
    return LESSER(page->lead_width, page->width / 2);
}

PRINTF_LIKE(4, 0)
static void add(struct page *page, const char *lead, enum role role, const char *format, va_list arguments) {
    SCOPED(buffer_free) struct buffer text = {0};
    buffer_format_list(&text, format, arguments);
    SCOPED(text_array_free)
    text_array wrapped = pen_wrap(buffer_text(&text), page->width - (lead ? lead_cells(page) : 0));
    for (size_t at = 0; at < wrapped.count; at++)
        ARRAY_PUSH(page->lines,
                   {lead ? add_text(page, at ? "" : lead) : NONE, add_text(page, wrapped.items[at]), role});
}

void page_add(struct page *page, enum role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(page, NULL, role, format, arguments);
    va_end(arguments);
}

void page_add_pair(struct page *page, const char *lead, enum role role, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(page, lead, role, format, arguments);
    va_end(arguments);
}

void page_add_heading(struct page *page, const char *text) {
    if (page->lines.count)
        page_add(page, ROLE_TEXT, "%s", "");
    page_add(page, ROLE_COLUMNS, "%s", text);
}

struct draft {
    struct page page;
    const struct browser *browser;
};

static void write_draft(void *context, struct progress progress) {
    (void)progress;
    struct draft *draft = context;
    draft->page.kind->write(&draft->page, draft->browser);
}

static void refresh_page(struct view *view, struct browser *browser) {
    struct page *page = (struct page *)view;
    if (page->kind->request && view->basis.summary != browser->latest)
        result_replace(&page->result,
                       browser_ask(browser, (struct request){page->kind->request, .function = page->subject}));
    uint64_t progress = page->kind->progress ? page->kind->progress(browser) : 0;
    int width = page->scroll.area.width;
    if (!width || (page->kind->progress && page->width == width && page->progress == progress))
        return;
    struct draft draft = {{.kind = page->kind, .result = page->result, .width = width}, browser};
    browser_work(browser, JOB_REQUEST, write_draft, &draft);
    bool follows_end = page->kind->progress && scroll_end(&page->scroll) == page->scroll.count;
    clear_lines(page);
    page->lines = draft.page.lines;
    page->texts = draft.page.texts;
    page->lead_width = draft.page.lead_width;
    page->width = width;
    page->progress = progress;
    page->written = clock_now();
    page->scroll.count = page->lines.count;
    if (follows_end)
        page->scroll.top = page->lines.count;
}

/* A page that is of the browser alone is written on the spot. Any other asks for a refresh. */
static void fit(struct page *page, const struct browser *browser, int width) {
    bool has_grown = page->kind->progress && page->kind->progress(browser) != page->progress &&
                     clock_now() > page->written + REWRITE_TIME;
    if (page->type.refresh && width && (page->width != width || has_grown)) {
        page->view.generation = 0;
    } else if (!page->type.refresh && (page->width != width || !page->lines.count)) {
        page->width = width;
        clear_lines(page);
        page->kind->write(page, browser);
    }
    page->scroll.count = page->lines.count;
}

static bool line_matches(struct view *view, const struct browser *browser, size_t row) {
    const struct page *page = (struct page *)view;
    const struct page_line *line = &page->lines.items[row];
    return browser_matches(browser, text_at(page, line->lead)) || browser_matches(browser, text_at(page, line->text));
}

static void draw_page(struct view *view, const struct browser *browser, struct area area) {
    struct page *page = (struct page *)view;
    struct area bar = area_take_right(&area, area.width > 20);
    area_take_left(&area, area.width > 20);
    fit(page, browser, area.width);
    scroll_place(&page->scroll, area);
    for (size_t row = page->scroll.top; row < scroll_end(&page->scroll); row++) {
        const struct page_line *line = &page->lines.items[row];
        struct pen pen = pen_line(&browser->canvas, area, (int)(row - page->scroll.top), ROLE_TEXT);
        if (line->lead != NONE) {
            struct pen lead = pen_take(&pen, lead_cells(page));
            pen_skip(&lead, 1);
            pen_take_right(&lead, 1);
            pen_clipped(&lead, ROLE_KEY, text_at(page, line->lead));
        }
        pen_text(&pen, line_matches(view, browser, row) ? ROLE_MATCH : line->role, text_at(page, line->text));
    }
    scroll_draw_bar(&page->scroll, &browser->canvas, bar);
}

/* A page takes only the general keys, and those that open pages or leave for another view. */
static bool act_on_page(struct view *view, struct browser *browser, enum action action) {
    (void)view;
    bool leads_away = (action >= ACTION_FUNCTIONS && action <= ACTION_THREADS) || action == ACTION_INFORMATION ||
                      action == ACTION_OUTPUT || action == ACTION_PAUSE || action == ACTION_CANCEL_DOWNLOADS;
    return action_rows[action].context != CONTEXT_GENERAL && !(leads_away && browser->title);
}

void page_toggle(struct browser *browser, const struct page_kind *kind, uint32_t subject) {
    static const struct hint hints[] = {{ACTION_DOWN, "scroll"}, {ACTION_SEARCH, "search"}, {0}};
    struct view *top = browser_view(browser);
    if (top->type->draw == draw_page && ((struct page *)top)->kind == kind) {
        browser_pop(browser);
        return;
    }
    struct page *page = memory_zeroed(1, sizeof *page);
    page->type = (struct view_type){.contexts = PROFILE_CONTEXTS,
                                    .title = kind->title,
                                    .hints = hints,
                                    .page = true,
                                    .free = free_page,
                                    .refresh = kind->request || kind->progress ? refresh_page : NULL,
                                    .draw = draw_page,
                                    .act = act_on_page,
                                    .matches = line_matches};
    page->view = (struct view){&page->type, &page->scroll};
    page->kind = kind;
    page->subject = subject;
    page->scroll.no_cursor = true;
    browser_push(browser, &page->view);
}
