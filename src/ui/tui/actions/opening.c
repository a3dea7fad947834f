#include "ui/tui/actions/opening.h"

#include "core/base/text.h"
#include "ui/tui/actions/live.h"
#include "ui/tui/actions/loop.h"
#include "ui/tui/actions/saving.h"
#include "ui/tui/frame/waiting.h"
#include "ui/tui/screen/terminal.h"
#include "ui/tui/views/tabs.h"

#define IDLE_STREAM_SECONDS 0.5

/* Left to itself, perf sends nothing until its buffer is half full. */
static const char awaiting_samples[] = "Waiting for samples. `perf record --no-buffering` sends them at once";

static bool make_query(const struct browser *browser, struct query *query, struct error *error) {
    const struct browser_request *request = browser->request;
    if (!model_make_query(browser->model, request->make_query, request->query_context, query, error))
        return false;
    query->no_inlines = !browser->settings.inlines;
    if (query->filter.idle == IDLE_SHOWN && !request->diff)
        query->filter.idle = IDLE_SET_ASIDE;
    if (!request->templates_chosen)
        query->templates = browser->settings.templates;
    bool hides = !browser->settings.hide_standard_library;
    ARRAY_EACH (transform, query->transforms)
        hides |= transform->selector == SELECT_STANDARD_LIBRARY;
    return hides || query_add_transform(query, TRANSFORM_MERGE, SELECT_STANDARD_LIBRARY, NONE, NULL, error);
}

/* Takes `title`. */
static void begin(struct browser *browser, char *title) {
    browser->title = title;
    browser_update(browser);
    browser->tabs[TAB_FUNCTIONS] = tree_view_create(false);
    browser->tabs[TAB_TOP_DOWN] = tree_view_create(true);
    browser->tabs[TAB_FLAME] = flame_view_create();
    browser->tabs[TAB_NEIGHBOURS] = neighbours_view_create();
    browser->tabs[TAB_THREADS] = browser->request->diff ? compared_threads_view_create() : threads_view_create();
    browser->tab = browser->settings.view;
    event_loop_owe_frame(browser->loop, PROGRESS_TIME); /* what is over in a blink needs no screen */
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

struct loading {
    const struct browser *browser;
    char *const *files;
    size_t count;
    bool only_start;
    struct error *error;
    struct query query;
    bool succeeded;
};

static void read_files(void *context, struct progress progress) {
    struct loading *loading = context;
    const struct browser *browser = loading->browser;
    struct load_options options = *browser->request->load;
    options.progress = progress;
    bool loaded;
    if (browser->request->diff)
        loaded = !loading->only_start && model_load_diff(browser->model, loading->files, &options, loading->error);
    else if (loading->only_start)
        loaded = model_load_start(browser->model, loading->files[0], &options);
    else
        loaded = model_load(browser->model, loading->files, loading->count, &options, loading->error);
    loading->succeeded = loaded && make_query(browser, &loading->query, loading->error);
}

/* False if it was cancelled. */
static bool load(struct browser *browser, struct loading *loading) {
    loading->browser = browser;
    bool finished = browser_work(browser, JOB_LOAD, read_files, loading);
    browser->query = loading->query;
    loading->query = (struct query){0};
    return finished || FAIL_AS(loading->error, ERROR_CANCELLED, "loading was cancelled");
}

static bool load_behind(struct browser *browser, struct browser *cover, struct loading loading) {
    loading.only_start = true;
    if (!load(cover, &loading))
        return false;
    cover->is_partial = loading.succeeded;
    if (cover->is_partial && browser_catch_up(cover, JOB_REQUEST) && !cost_is_zero(cover->summary->total)) {
        loop_draw(cover, JOB_REQUEST);
        event_loop_owe_frame(browser->loop, 0);
    }
    loading.only_start = false;
    if (!load(browser, &loading) || !loading.succeeded)
        return false;
    begin(browser, text_copy(cover->title));
    return loop_draw(browser, JOB_REQUEST);
}

static char *title_of(const struct browser *browser, char *const *files, size_t count) {
    const char *first = text_file_name(files[0]);
    if (browser->request->diff)
        return text_format("%s → %s", first, text_file_name(files[1]));
    return count > 1 ? text_format("%s and %zu more", first, count - 1) : text_copy(first);
}

/* Until the browser has its first rows, another stands in front, which has those of a large file's start. */
bool opening_load(struct browser *browser, char *const *files, size_t count, struct error *error) {
    struct event_loop *loop = browser->loop;
    SCOPED(browser_free) struct browser cover;
    browser_init(&cover, browser->request, loop);
    cover.model = model_create();
    cover.settings = browser->settings;
    cover.canvas = browser->canvas;
    begin(&cover, title_of(browser, files, count));
    loop->front = &cover;
    bool opened = load_behind(browser, &cover, (struct loading){.files = files, .count = count, .error = error});
    loop->front = browser;
    model_free(cover.model);
    if (opened)
        return true;
    event_loop_drop(loop, loop->typed.count);
    return give_up(browser);
}

/* perf's events have their names only once its samples begin. Our own stream's target may be idle for long. */
static bool can_show(const struct browser *browser, bool piped) {
    const struct session_status *status = &browser->live.status;
    bool has_waited = status->is_saved_stream && status->seconds >= IDLE_STREAM_SECONDS;
    return piped && !has_waited ? model_has_samples(browser->model) : model_has_events(browser->model);
}

static bool await_events(struct browser *browser, bool piped, struct error *error) {
    SCOPED(waiting_end) struct waiting waiting = waiting_begin(browser);
    for (live_absorb(browser); !can_show(browser, piped); live_absorb(browser)) {
        if (browser->live.finished && browser->live.status.state == SESSION_FAILED) {
            *error = browser->live.status.failure;
            return false;
        }
        if (browser->live.finished)
            break;
        if (!waiting_show(&waiting, piped && !browser->live.status.is_saved_stream ? awaiting_samples : "Starting",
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
    if (!browser->session || !await_events(browser, !record, error) || !make_query(browser, &browser->query, error))
        return give_up(browser);
    begin(browser, text_copy(record ? "live" : "standard input"));
    return true;
}
