#include "ui/tui/state.h"

void browser_init(struct browser *browser, const struct browser_request *request, struct event_loop *loop) {
    *browser = (struct browser){.request = request, .loop = loop, .latest = result_create(), .generation = 1};
    browser->summary = &browser->latest->summary;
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
    ARRAY_EACH (step, browser->undo)
        query_free(&step->query);
    ARRAY_FREE(browser->undo);
    result_free(&browser->latest);
    query_free(&browser->query);
    search_clear(&browser->search);
    prompt_close(&browser->prompt);
    free(browser->message);
    free(browser->title);
    free(browser->theme_name);
}

bool browser_work(struct browser *browser, enum job_kind kind, job_function *run, void *context) {
    if (browser->loop->front)
        return browser->loop->attend(browser->loop, &(struct job){kind, run, context});
    run(context, (struct progress){0});
    return true;
}

struct asking {
    struct model *model;
    struct request request;
    const struct result *result;
};

static void answer(void *context, struct progress progress) {
    struct asking *asking = context;
    asking->request.progress = progress;
    asking->result = model_answer(asking->model, &asking->request);
}

/* NULL if it was cancelled. */
static const struct result *ask(struct browser *browser, enum job_kind kind, struct request request) {
    request.measure = browser_diff_measure(browser);
    request.paths = &browser->request->load->paths;
    request.ownership_rules = browser->settings.ownership_rules;
    struct asking asking = {browser->model, request};
    browser_work(browser, kind, answer, &asking);
    return asking.result;
}

const struct result *browser_ask(struct browser *browser, struct request request) {
    browser_catch_up(browser, JOB_REQUEST);
    return ask(browser, JOB_REQUEST, request);
}

void browser_update(struct browser *browser) {
    browser->is_outdated = true;
    browser->generation++;
}

bool browser_catch_up(struct browser *browser, enum job_kind kind) {
    if (!browser->is_outdated)
        return true;
    const struct view *view = browser_top(browser);
    struct request request = {REQUEST_SUMMARY, .update = {&browser->query, browser->recent}};
    request.update.by_state = browser_has_state_columns(browser);
    if (view && view->basis.wants_state_columns == browser->wants_state_columns &&
        browser->summary->query.filter.state == browser->query.filter.state)
        request.update.event_columns = view->event_columns;
    const struct result *result = ask(browser, kind, request);
    if (!result)
        return false;
    result_replace(&browser->latest, result);
    browser->summary = &result->summary;
    browser->is_outdated = false;
    browser->query.filter.from = result->summary.query.filter.from;
    browser->query.filter.until = result->summary.query.filter.until;
    return true;
}

struct code_loading {
    const struct browser *browser;
    const struct annotation_step *step;
    bool grew;
};

static void read_code(void *context, struct progress progress) {
    struct code_loading *loading = context;
    struct load_options options = *loading->browser->request->load;
    options.progress = progress;
    loading->grew = model_load_code(loading->browser->model, &options, loading->step);
}

bool browser_load_code(struct browser *browser, const struct annotation_step *step) {
    /* A session's symbolizer numbers the symbols, and sends the code with them. */
    if (browser->session)
        return true;
    browser_catch_up(browser, JOB_REQUEST);
    struct code_loading loading = {browser, step};
    bool finished = browser_work(browser, step ? JOB_CODE : JOB_SAVE, read_code, &loading);
    if (loading.grew)
        browser_update(browser);
    return finished;
}

struct selection browser_selection(struct browser *browser) {
    struct view *view = browser_view(browser);
    return view->type->selection ? view->type->selection(view, browser) : (struct selection){.function = NONE};
}

struct view *browser_view(struct browser *browser) {
    struct view *view = browser_top(browser);
    if (browser->delay || view->generation == browser->generation)
        return view;
    browser_catch_up(browser, JOB_REQUEST);
    view->generation = browser->generation;
    if (view->type->refresh) {
        view->type->refresh(view, browser);
        result_free(&view->basis.summary);
        view->basis =
            (struct basis){result_hold(browser->latest), browser->settings.diff_shares, browser->wants_state_columns};
    }
    return view;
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
    ARRAY_EACH (view, browser->closed) {
        result_free(&(*view)->basis.summary);
        (*view)->type->free(*view);
    }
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

void browser_forget_message(struct browser *browser) {
    free(browser->message);
    browser->message = NULL;
}
