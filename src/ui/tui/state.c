#include "ui/tui/state.h"

#include "core/base/text.h"

void browser_update(struct browser *browser) {
    analysis_update(&browser->analysis, &browser->query);
    browser->generation++;
}

void browser_load_code(struct browser *browser, const uint32_t *functions, size_t count) {
    /* A session's symbolizer numbers the symbols, and sends the code with them. */
    if (browser->session)
        return;
    const struct symbols *symbols = &browser->profile.symbols;
    size_t known = symbols->code.count + symbols->frames.count + symbols->functions.count;
    struct load_options options = *browser->request->load;
    options.progress = (struct progress){0};
    load_code(&browser->profile, &options, functions, count);
    if (symbols->code.count + symbols->frames.count + symbols->functions.count != known)
        browser_update(browser);
}

struct cost browser_whole(const struct browser *browser) {
    return browser->settings.absolute_percent ? browser->analysis.costs.whole : analysis_total(&browser->analysis);
}

struct view *browser_view(struct browser *browser) {
    for (;;) {
        struct view *view = browser->stack.count ? ARRAY_LAST(browser->stack) : browser->tabs[browser->tab];
        if (view->generation == browser->generation)
            return view;
        view->generation = browser->generation;
        if (view->type->refresh)
            view->type->refresh(view, browser);
    }
}

void browser_push(struct browser *browser, struct view *view) {
    ARRAY_PUSH(browser->stack, view);
}

void browser_pop(struct browser *browser) {
    if (browser->stack.count)
        ARRAY_PUSH(browser->closed, browser->stack.items[--browser->stack.count]);
}

PRINTF_LIKE(3, 0)
static void set_message(struct browser *browser, enum role role, const char *format, va_list arguments) {
    struct buffer text = {0};
    buffer_format_list(&text, format, arguments);
    free(browser->message);
    browser->message = buffer_take_text(&text);
    browser->message_role = role;
}

void browser_say(struct browser *browser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(browser, ROLE_MESSAGE, format, arguments);
    va_end(arguments);
}

void browser_warn(struct browser *browser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(browser, ROLE_WARNING, format, arguments);
    va_end(arguments);
}

bool browser_matches(const struct browser *browser, const char *text) {
    const struct search *search = &browser->search;
    if (!search->text || !text)
        return false;
    /* Names are full of brackets and stars, so what was typed also counts as plain text. */
    if (search->ignore_case ? strcasestr(text, search->text) : strstr(text, search->text))
        return true;
    return search->is_pattern && regexec(&search->pattern, text, 0, NULL, 0) == 0;
}
