#include "ui/tui/state.h"

void search_clear(struct search *search) {
    if (search->is_pattern)
        regfree(&search->pattern);
    free(search->text);
    search->text = NULL;
    search->is_pattern = false;
}

void browser_init(struct browser *browser, const struct browser_request *request) {
    *browser = (struct browser){.request = request, .generation = 1};
    profile_init(&browser->profile);
    analysis_init(&browser->analysis, &browser->profile);
    timeline_init(&browser->timeline, &browser->profile);
}

void browser_free(struct browser *browser) {
    while (browser->stack.count)
        browser_pop(browser);
    for (size_t tab = 0; tab < TAB_COUNT; tab++)
        if (browser->tabs[tab])
            ARRAY_PUSH(browser->closed, browser->tabs[tab]);
    browser_sweep(browser);
    ARRAY_FREE(browser->stack);
    ARRAY_FREE(browser->closed);
    if (browser->session)
        session_free(browser->session);
    if (browser->comparison) {
        diff_free(&browser->comparison->diff);
        profile_free(&browser->comparison->after);
        free(browser->comparison);
    }
    ARRAY_EACH (step, browser->undo)
        query_free(&step->query);
    ARRAY_FREE(browser->undo);
    health_free(&browser->health);
    timeline_free(&browser->timeline);
    analysis_free(&browser->analysis);
    query_free(&browser->query);
    profile_free(&browser->profile);
    search_clear(&browser->search);
    prompt_close(&browser->prompt);
    free(browser->message);
    free(browser->title);
    free(browser->theme_name);
}

void browser_update(struct browser *browser) {
    browser->generation++;
    if (browser->comparison) {
        diff_update(&browser->comparison->diff, &browser->query);
        return;
    }
    if (browser->recent) {
        timeline_update(&browser->timeline, &browser->query, NULL);
        uint64_t last = browser->timeline.span.last;
        browser->query.filter.from = last > browser->recent ? last - browser->recent : 0;
        browser->query.filter.until = 0;
    }
    analysis_update(&browser->analysis, &browser->query);
    timeline_update(&browser->timeline, &browser->query, &browser->analysis);
    health_free(&browser->health);
    browser->health = health_assess(&browser->analysis);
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
    const struct analysis *analysis = browser_analysis(browser);
    return browser->settings.absolute_percent ? analysis->costs.whole : analysis_total(analysis);
}

const struct event *browser_event(const struct browser *browser) {
    static char no_name[] = "";
    static const struct event nameless = {no_name, UNIT_COUNT, 1};
    const struct trace *trace = &browser->profile.trace;
    uint32_t event = browser->query.filter.event;
    return event < trace->events.count ? &trace->events.items[event] : &nameless;
}

const struct analysis *browser_analysis(const struct browser *browser) {
    return browser->comparison ? &browser->comparison->diff.sides[DIFF_AFTER] : &browser->analysis;
}

void browser_tree_model(const struct browser *browser, enum tree_shape shape, enum tree_order order,
                        struct tree_model *model) {
    tree_model_init(model, &browser->analysis, browser->comparison ? &browser->comparison->diff : NULL, shape, order,
                    browser_diff_measure(browser));
}

struct selection browser_selection(struct browser *browser) {
    struct view *view = browser_view(browser);
    return view->type->selection ? view->type->selection(view, browser) : (struct selection){.function = NONE};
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

void browser_show_tab(struct browser *browser, enum tab tab) {
    /* The Threads view has no function of its own, so the selection passes through it. */
    if (browser->tab != TAB_THREADS)
        browser->function_tab = browser->tab;
    browser->tab = browser->function_tab;
    SCOPED(selection_free) struct selection carried = browser_selection(browser);
    while (browser->stack.count)
        browser_pop(browser);
    enum grouping grouping = browser->query.grouping;
    if (selection_key(&carried, grouping) == NONE) {
        selection_free(&carried);
        carried = browser_selection(browser);
    }
    browser->tab = tab;
    if (tab == TAB_THREADS)
        return;
    SCOPED(selection_free) struct selection own = browser_selection(browser);
    struct view *view = browser_view(browser);
    bool has_place = carried.path.count && carried.shape == SHAPE_TOP_DOWN;
    uint32_t key = selection_key(&carried, grouping);
    if (view->type->select && key != NONE && (key != selection_key(&own, grouping) || has_place))
        view->type->select(view, browser, &carried);
}

void browser_sweep(struct browser *browser) {
    ARRAY_EACH (view, browser->closed)
        (*view)->type->free(*view);
    browser->closed.count = 0;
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
