#include "ui/tui/actions/filters.h"

#include "core/base/text.h"

static void remember(struct browser *browser) {
    ARRAY_PUSH(browser->undo, {query_copy(&browser->query), browser->recent});
}

/* The toggles and the event are no filters, so they stay as they are. */
static void replace_filters(struct browser *browser, struct undo_step step) {
    const struct query *now = &browser->query;
    step.query.filter.event = now->filter.event;
    step.query.filter.state = now->filter.state;
    step.query.filter.charge = now->filter.charge;
    step.query.filter.idle = now->filter.idle;
    step.query.no_inlines = now->no_inlines;
    step.query.grouping = now->grouping;
    step.query.templates = now->templates;
    query_free(&browser->query);
    browser->query = step.query;
    browser->recent = step.recent;
    browser_update(browser);
}

bool filters_undo(struct browser *browser) {
    if (!browser->undo.count)
        return false;
    replace_filters(browser, browser->undo.items[--browser->undo.count]);
    return true;
}

static void undo_all(struct browser *browser) {
    if (!browser->summary->breadcrumbs.count) {
        browser_say(browser, "No filter is in force");
        return;
    }
    remember(browser);
    replace_filters(browser, (struct undo_step){0});
}

static void add_transform(struct browser *browser, enum transform_kind kind, enum selector selector, uint32_t function,
                          const char *text) {
    struct error error;
    remember(browser);
    if (query_add_transform(&browser->query, kind, selector, function, text, &error)) {
        browser_update(browser);
        return;
    }
    query_free(&browser->undo.items[--browser->undo.count].query);
    browser_warn(browser, "%s", error.text);
}

static void toggle_transform(struct browser *browser, enum transform_kind kind, enum selector selector) {
    struct query *query = &browser->query;
    ARRAY_EACH (transform, query->transforms)
        if (transform->kind == kind && transform->selector == selector) {
            remember(browser);
            free(transform->text);
            memmove(transform, transform + 1, (size_t)(&ARRAY_LAST(query->transforms) - transform) * sizeof *transform);
            query->transforms.count--;
            browser_update(browser);
            return;
        }
    add_transform(browser, kind, selector, NONE, selector == SELECT_FOREIGN ? browser->settings.ownership_rules : NULL);
}

static void transform_selected(struct browser *browser, enum transform_kind kind) {
    SCOPED(selection_free) struct selection selection = browser_selection(browser);
    if (selection.function == NONE)
        browser_warn(browser, "Select a function first");
    else
        add_transform(browser, kind, selection.merged ? SELECT_TEMPLATE : SELECT_FUNCTION, selection.function, NULL);
}

static void take_pattern(struct browser *browser, enum prompt_event event, const char *text, enum transform_kind kind) {
    if (event == PROMPT_ENTERED && *text)
        add_transform(browser, kind, SELECT_PATTERN, NONE, text);
}

static void take_kept(struct browser *browser, enum prompt_event event, const char *text) {
    take_pattern(browser, event, text, TRANSFORM_KEEP);
}

static void take_dropped(struct browser *browser, enum prompt_event event, const char *text) {
    take_pattern(browser, event, text, TRANSFORM_DROP);
}

static void take_hidden(struct browser *browser, enum prompt_event event, const char *text) {
    take_pattern(browser, event, text, TRANSFORM_MERGE);
}

static void take_hidden_files(struct browser *browser, enum prompt_event event, const char *text) {
    if (event == PROMPT_ENTERED && *text)
        add_transform(browser, TRANSFORM_MERGE, SELECT_FILE, NONE, text);
}

static void filter_module(struct browser *browser, bool hide) {
    struct query *query = &browser->query;
    if (!hide && query->modules.count) {
        remember(browser);
        text_array_free(&query->modules);
        browser_update(browser);
        return;
    }
    SCOPED(selection_free) struct selection selection = browser_selection(browser);
    const char *module = selection.module;
    if (!module && selection.function != NONE) {
        SCOPED(result_free)
        const struct result *function =
            browser_ask(browser, (struct request){REQUEST_FUNCTION, .function = selection.function});
        module = function->rows.items->module;
    }
    if (!module) {
        browser_warn(browser, "Select a row that lies in a module first");
    } else if (hide) {
        add_transform(browser, TRANSFORM_MERGE, SELECT_MODULE, NONE, module);
    } else {
        remember(browser);
        ARRAY_PUSH(query->modules, text_copy(module));
        browser_update(browser);
    }
}

static void toggle_tid(index_array *tids, uint32_t tid) {
    ARRAY_EACH (known, *tids)
        if (*known == tid) {
            *known = tids->items[--tids->count];
            return;
        }
    ARRAY_PUSH(*tids, tid);
}

static void toggle_name(text_array *names, const char *name) {
    ARRAY_EACH (known, *names)
        if (text_equal(*known, name)) {
            free(*known);
            *known = names->items[--names->count];
            return;
        }
    ARRAY_PUSH(*names, text_copy(name));
}

void filters_choose_thread(struct browser *browser, const struct thread_row *chosen, bool alongside) {
    struct sample_filter *filter = &browser->query.filter;
    remember(browser);
    if (!alongside || !chosen)
        filter->tids.count = 0;
    if (!alongside || !chosen || chosen->tid >= 0)
        text_array_free(&filter->thread_names);
    if (chosen && chosen->tid >= 0)
        toggle_tid(&filter->tids, (uint32_t)chosen->tid);
    else if (chosen)
        toggle_name(&filter->thread_names, chosen->name);
    browser_update(browser);
}

static void only_busiest_thread(struct browser *browser) {
    if (filters_choose_threads(&browser->query)) {
        filters_choose_thread(browser, NULL, false);
        return;
    }
    SCOPED(selection_free) struct selection selection = browser_selection(browser);
    SCOPED(result_free)
    const struct result *busiest =
        browser_ask(browser, (struct request){REQUEST_BUSIEST_THREAD, .selection = &selection});
    ARRAY_EACH (thread, busiest->threads.rows)
        filters_choose_thread(browser, thread, false);
}

void filters_set_times(struct browser *browser, uint64_t from, uint64_t until) {
    remember(browser);
    browser->query.filter.from = from;
    browser->query.filter.until = until;
    browser->recent = 0;
    browser_update(browser);
}

void filters_set_recent(struct browser *browser, uint64_t nanoseconds) {
    remember(browser);
    browser->query.filter.from = browser->query.filter.until = 0;
    browser->recent = nanoseconds;
    browser_update(browser);
}

static void shift_times(struct browser *browser, bool later) {
    if (browser->recent)
        browser_catch_up(browser, JOB_REQUEST);
    const struct sample_filter *filter = &browser->query.filter;
    struct time_span span = browser->summary->chosen.span;
    uint64_t from = GREATER(filter->from, span.first);
    uint64_t until = filter->until ? LESSER(filter->until, span.last + 1) : span.last + 1;
    if ((!filter->from && !filter->until) || from >= until) {
        browser_warn(browser, "Choose a time range first: drag over the activity strip, or use the Threads view");
        return;
    }
    uint64_t step = LESSER((until - from + 1) / 2, later ? span.last + 1 - until : from - span.first);
    if (step)
        filters_set_times(browser, later ? from + step : from - step, later ? until + step : until - step);
}

static bool act_on_samples(struct browser *browser, enum action action) {
    if (action != ACTION_ONLY_THREAD && action != ACTION_EARLIER && action != ACTION_LATER)
        return false;
    if (browser->summary->compares)
        browser_warn(browser, "Two recordings share no threads or times. Start the diff with --comms or --time");
    else if (action == ACTION_ONLY_THREAD)
        only_busiest_thread(browser);
    else
        shift_times(browser, action == ACTION_LATER);
    return true;
}

bool filters_act(struct browser *browser, enum action action) {
    switch (action) {
    case ACTION_FOCUS:
        transform_selected(browser, TRANSFORM_FOCUS);
        return true;
    case ACTION_DROP:
        transform_selected(browser, TRANSFORM_DROP);
        return true;
    case ACTION_MERGE:
        transform_selected(browser, TRANSFORM_MERGE);
        return true;
    case ACTION_COLLAPSE:
        toggle_transform(browser, TRANSFORM_COLLAPSE, SELECT_ALL);
        return true;
    case ACTION_HIDE_STANDARD:
        toggle_transform(browser, TRANSFORM_MERGE, SELECT_STANDARD_LIBRARY);
        return true;
    case ACTION_MINE:
        toggle_transform(browser, TRANSFORM_MERGE, SELECT_FOREIGN);
        return true;
    case ACTION_HIDE_FILE:
        prompt_open(&browser->prompt, "Hide source paths that match: ", "", take_hidden_files);
        return true;
    case ACTION_KEEP_PATTERN:
        prompt_open(&browser->prompt, "Keep stacks that match: ", "", take_kept);
        return true;
    case ACTION_DROP_PATTERN:
        prompt_open(&browser->prompt, "Drop stacks that match: ", "", take_dropped);
        return true;
    case ACTION_HIDE_PATTERN:
        prompt_open(&browser->prompt, "Hide functions that match: ", "", take_hidden);
        return true;
    case ACTION_HIDE_MODULE:
    case ACTION_ONLY_MODULE:
        filter_module(browser, action == ACTION_HIDE_MODULE);
        return true;
    case ACTION_UNDO:
        if (!filters_undo(browser))
            browser_say(browser, "There is nothing to undo");
        return true;
    case ACTION_UNDO_ALL:
        undo_all(browser);
        return true;
    default:
        return act_on_samples(browser, action);
    }
}
