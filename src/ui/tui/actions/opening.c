#include "ui/tui/actions/opening.h"

#include "core/base/text.h"
#include "ui/tui/actions/live.h"
#include "ui/tui/actions/saving.h"
#include "ui/tui/frame/waiting.h"
#include "ui/tui/screen/terminal.h"
#include "ui/tui/views/tabs.h"

#define IDLE_STREAM_SECONDS 0.5

/* Left to itself, perf sends nothing until its buffer is half full. */
static const char awaiting_samples[] = "Waiting for samples. `perf record --no-buffering` sends them at once";

static bool make_query(struct browser *browser, struct error *error) {
    const struct browser_request *request = browser->request;
    struct query query = {0};
    if (!model_make_query(browser->model, request->make_query, request->query_context, &query, error))
        return false;
    query.no_inlines = !browser->settings.inlines;
    if (query.filter.idle == IDLE_SHOWN && !request->diff)
        query.filter.idle = IDLE_SET_ASIDE;
    if (!request->templates_chosen)
        query.templates = browser->settings.templates;
    bool hides = !browser->settings.hide_standard_library;
    ARRAY_EACH (transform, query.transforms)
        hides |= transform->selector == SELECT_STANDARD_LIBRARY;
    browser->query = query;
    return hides || query_add_transform(&browser->query, TRANSFORM_MERGE, SELECT_STANDARD_LIBRARY, NONE, NULL, error);
}

/* Takes `title`. */
static void begin(struct browser *browser, char *title) {
    browser->title = title;
    browser_update(browser);
    browser->tabs[TAB_FUNCTIONS] = tree_view_create(false);
    browser->tabs[TAB_TOP_DOWN] = tree_view_create(true);
    browser->tabs[TAB_FLAME] = flame_view_create();
    browser->tabs[TAB_NEIGHBOURS] = neighbours_view_create();
    browser->tabs[TAB_THREADS] = browser->summary->compares ? compared_threads_view_create() : threads_view_create();
    browser->tab = browser->tabs[browser->settings.view] ? browser->settings.view : TAB_FUNCTIONS;
    live_tell_notices(browser);
}

static bool give_up(struct browser *browser) {
    if (browser->session)
        session_free(browser->session);
    browser->session = NULL;
    browser->live = (struct live){0};
    query_free(&browser->query);
    model_free(browser->model);
    browser->model = model_create();
    return false;
}

bool opening_load(struct browser *browser, char *const *files, size_t count, struct error *error) {
    struct load_options options = *browser->request->load;
    options.progress = waiting_progress(browser);
    bool loaded = browser->request->diff ? model_load_diff(browser->model, files, &options, error)
                                         : model_load(browser->model, files, count, &options, error);
    if (!loaded || !make_query(browser, error))
        return give_up(browser);
    const char *first = text_file_name(files[0]);
    if (browser->request->diff)
        begin(browser, text_format("%s → %s", first, text_file_name(files[1])));
    else
        begin(browser, count > 1 ? text_format("%s and %zu more", first, count - 1) : text_copy(first));
    return true;
}

/* perf's events have their names only once its samples begin. Our own stream's target may be idle for long. */
static bool can_show(const struct browser *browser, bool piped) {
    const struct session_status *status = &browser->live.status;
    bool has_waited = status->is_saved_stream && status->seconds >= IDLE_STREAM_SECONDS;
    return piped && !has_waited ? model_has_samples(browser->model) : model_has_events(browser->model);
}

static bool await_events(struct browser *browser, bool piped, struct error *error) {
    waiting_progress(browser);
    for (live_absorb(browser); !can_show(browser, piped); live_absorb(browser)) {
        if (browser->live.finished && browser->live.status.state == SESSION_FAILED) {
            *error = browser->live.status.failure;
            return false;
        }
        if (browser->live.finished)
            break;
        if (!waiting_show(browser, piped && !browser->live.status.is_saved_stream ? awaiting_samples : "Starting", 0, 0,
                          "cancels"))
            return FAIL_AS(error, ERROR_CANCELLED, "cancelled");
        terminal_wait(session_descriptor(browser->session), 50);
    }
    return true;
}

bool opening_start(struct browser *browser, const struct record_options *record, struct error *error) {
    browser->live.options = (struct session_options){.record = record,
                                                     .load = browser->request->load,
                                                     .output = saving_live_output(browser->request),
                                                     .remote = browser->request->remote,
                                                     .browsed = true};
    browser->session = session_start(&browser->live.options, error);
    if (!browser->session || !await_events(browser, !record, error) || !make_query(browser, error))
        return give_up(browser);
    begin(browser, text_copy(record ? "live" : "standard input"));
    return true;
}
