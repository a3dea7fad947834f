/* Applies a new query, and describes the profile as a whole under it. */
#include "core/base/text.h"
#include "ui/model/state.h"

void model_drop_caches(struct model *model) {
    tree_model_free(&model->list);
    tree_model_free(&model->top_down);
    tree_model_free(&model->flame);
    for (size_t at = 0; at < VARIANTS; at++) {
        tree_model_free(&model->variants[at].tree);
        model->variants[at].is_current = false;
    }
    free(model->matched_search);
    model->matched_search = NULL;
}

bool model_update(struct model *model, const struct request *request) {
    struct query query = *request->update.query;
    model_drop_caches(model);
    if (model->after)
        return diff_update(&model->diff, &query, request->progress);
    if (query_leaves_stacks_out(&query) != query_leaves_stacks_out(&model->timeline.query))
        SWAP(model->timeline, model->other_timeline);
    if (request->update.recent) {
        if (!timeline_update(&model->timeline, &query, NULL, request->progress))
            return false;
        query.filter.from = model->timeline.span.last - LESSER(model->timeline.span.last, request->update.recent);
        query.filter.until = 0;
    }
    model->analysis.progress = request->progress;
    bool finished = analysis_update(&model->analysis, &query);
    model->analysis.progress = (struct progress){0};
    for (size_t at = 0; finished && at < request->update.event_columns; at++)
        finished = model_column(model, at, request->update.by_state, request->progress) != NULL;
    if (!finished || !timeline_update(&model->timeline, &query, &model->analysis, request->progress))
        return false;
    health_free(&model->health);
    model->health = health_assess(&model->analysis);
    return true;
}

static void release_query(void *query) {
    query_free(query);
}

struct event model_event(const struct model *model) {
    static char no_name[] = "";
    const struct trace *trace = &model->profile.trace;
    uint32_t event = model_analysis(model)->query.filter.event;
    return event < trace->events.count ? trace->events.items[event] : (struct event){no_name, UNIT_COUNT, 1};
}

void answer_summary(struct model *model, const struct request *request, struct result *result) {
    const struct analysis *analysis = model_analysis(model);
    const struct trace *trace = &model->profile.trace;
    const struct health *health = &model->health;
    const char *coverage = trace_metadata(trace, METADATA_COVERAGE);
    SCOPED(text_array_free) text_array breadcrumbs = model_breadcrumbs(model, request->update.recent);
    struct summary *summary = &result->summary;
    *summary = (struct summary){
        .query = query_copy(request->update.query),
        .event = model_event(model),
        .total = analysis_total(analysis),
        .truncated = analysis->tree.truncated,
        .whole = analysis->costs.whole,
        .breadcrumbs = result_texts(result, &breadcrumbs),
        .notices = result_texts(result, &trace->notices),
        .target = result_text(result, trace_metadata(trace, METADATA_TARGET)),
        .rate = result_text(result, trace_metadata(trace, METADATA_RATE)),
        .has_call_graph = trace_metadata(trace, METADATA_CALL_GRAPH) != NULL,
        .is_of_heap = trace_is_of_heap(trace),
        .coverage_percent = health->coverage_percent,
        .complete_percent = health->complete_percent,
        .unnamed_percent = health->unnamed_percent,
        .lineless_percent = health->lineless_percent,
        .inlineless_percent = health->inlineless_percent,
        .lacks_coverage = health_lacks_coverage(health),
        .covers_cpu_time = coverage && strstr(coverage, "CPU time"),
        .lost = trace->lost,
        .throttled = trace->throttled,
        .has_states = trace_has_states(trace, analysis->query.filter.event),
        .states = analysis_states(analysis),
        .idle_count = analysis->idle_count,
        .run_count = model->after || analysis->query.filter.until ? 0 : trace->runs.count,
        .compares = model->after != NULL,
    };
    result_own_with(result, &summary->query, release_query);
    summary->query.filter.from = analysis->query.filter.from;
    summary->query.filter.until = analysis->query.filter.until;
    ARRAY_EACH (track, trace->tracks)
        summary->has_waits |= track->state != STATE_RUNNING && track->event == analysis->query.filter.event;
    ARRAY(const char *) names = {0};
    for (size_t at = 0; at < (model->after ? diff_event_count(&model->profile) : trace->events.count); at++)
        ARRAY_PUSH(names, trace->events.items[at].name);
    RESULT_TAKE(result, summary->event_names, names);
    if (model->after) {
        summary->sides = model->diff.totals;
        summary->change = diff_change(&model->diff, summary->sides.sides, DIFF_ABSOLUTE);
    } else {
        summary->chosen = model_chosen_threads(model, result);
    }
}

void answer_information(struct model *model, const struct request *request, struct result *result) {
    model_add_owners(model, request->ownership_rules, result);
    const struct trace *trace = &model->profile.trace;
    const struct symbols *symbols = &model->profile.symbols;
    result->information.advice = result_texts(result, &model->health.advice);

    ARRAY(struct text_pair) metadata = {0};
    ARRAY_EACH (entry, trace->metadata)
        if (trace_metadata(trace, entry->key) == entry->value)
            ARRAY_PUSH(metadata, {result_text(result, entry->key), result_text(result, entry->value)});
    RESULT_TAKE(result, result->information.metadata, metadata);

    OWNED struct cost *costs = profile_event_costs(&model->profile);
    ARRAY(struct event_total) events = {0};
    for (size_t at = 0; at < trace->events.count; at++)
        ARRAY_PUSH(events, {trace->events.items[at], costs[at]});
    RESULT_TAKE(result, result->information.events, events);

    ARRAY(struct module_total) modules = {0};
    ARRAY_EACH (entry, model->health.modules)
        ARRAY_PUSH(modules, {trace->modules.items[entry->module].path, symbol_level_name(entry->status.level),
                             symbols_text(symbols, entry->status.origin), symbols_text(symbols, entry->status.problem),
                             entry->self});
    RESULT_TAKE(result, result->information.modules, modules);
}
