#include "core/query/analysis.h"

#include "core/base/parallel.h"
#include "core/query/idle.h"

void analysis_init(struct analysis *analysis, const struct profile *profile) {
    *analysis = (struct analysis){.profile = profile};
}

void analysis_free(struct analysis *analysis) {
    query_free(&analysis->query);
    stack_costs_free(&analysis->costs);
    call_tree_free(&analysis->tree);
    call_tree_free(&analysis->instances);
}

static void build_tree(void *context, size_t of_instances) {
    struct analysis *analysis = context;
    call_tree_build(of_instances ? &analysis->instances : &analysis->tree, analysis->profile, &analysis->costs,
                    &analysis->query, of_instances ? TEMPLATES_FULL : analysis->query.templates);
}

bool analysis_update(struct analysis *analysis, const struct query *query) {
    struct query copy = query_copy(query); /* `query` may be our own */
    analysis->idle_count = idle_threads_find(&copy.filter, &analysis->profile->trace);
    query_free(&analysis->query);
    analysis->query = copy;
    stack_costs_update(&analysis->costs, &analysis->profile->trace, &copy.filter);
    if (!progress_report(&analysis->progress, "Building the tree", 0, 0))
        return false;
    analysis->instances.nodes.count = 0;
    bool merges = copy.templates == TEMPLATES_MERGE && copy.grouping == GROUP_BY_FUNCTION;
    parallel_each(merges ? 2 : 1, build_tree, analysis);
    return true;
}

bool *analysis_charged_stacks(const struct analysis *analysis, const uint8_t *marks, uint8_t mask) {
    bool *charged = memory_allocate(analysis->costs.order.count, sizeof *charged);
    for (size_t at = 0; at < analysis->costs.order.count; at++) {
        uint32_t node = analysis->tree.of_stack.items[at].charged;
        charged[analysis->costs.order.items[at].stack] = node != NONE && (!marks || marks[node] & mask);
    }
    return charged;
}

struct sample_walk sample_walk_start(const struct analysis *analysis) {
    return (struct sample_walk){
        .analysis = analysis,
        .passes = sample_filter_tracks(&analysis->query.filter, &analysis->profile->trace),
    };
}

void sample_walk_free(struct sample_walk *walk) {
    free(walk->passes);
}

struct state_costs analysis_states(const struct analysis *analysis) {
    const struct trace *trace = &analysis->profile->trace;
    struct state_costs costs = {0};
    if (!trace_has_states(trace, analysis->query.filter.event))
        return costs;
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
    while (sample_walk_next(&walk))
        cost_add(&costs.of[trace->tracks.items[walk.sample->track].state], walk.cost);
    return costs;
}

static void mark_samples(const struct analysis *analysis, bool *counts) {
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
    while (sample_walk_next(&walk))
        counts[walk.next - 1] = true;
}

index_array analysis_sample_rows(const struct analysis *analysis, bool all_events) {
    const struct trace *trace = &analysis->profile->trace;
    OWNED bool *counts = memory_zeroed(trace->samples.count, sizeof *counts);
    mark_samples(analysis, counts);
    SCOPED(query_free) struct query query = query_copy(&analysis->query);
    SCOPED(analysis_free) struct analysis other;
    analysis_init(&other, analysis->profile);
    for (query.filter.event = 0; all_events && query.filter.event < trace->events.count; query.filter.event++) {
        if (query.filter.event != analysis->query.filter.event) {
            analysis_update(&other, &query);
            mark_samples(&other, counts);
        }
    }
    index_array rows = {0};
    for (uint32_t row = 0; row < trace->samples.count; row++)
        if (counts[row])
            ARRAY_PUSH(rows, row);
    return rows;
}

static int compare_threads(const void *first, const void *second) {
    const struct thread_total *a = first;
    const struct thread_total *b = second;
    return a->cost.weight != b->cost.weight ? COMPARE(b->cost.weight, a->cost.weight) : COMPARE(a->thread, b->thread);
}

thread_totals thread_totals_of(const struct trace *trace, const struct cost *costs,
                               uint64_t (*key_of)(const struct thread *)) {
    thread_totals totals = {0};
    SCOPED(map_free) struct map total_of_key = {0};
    for (uint32_t row = 0; row < trace->threads.count; row++) {
        if (cost_is_zero(costs[row]))
            continue;
        uint64_t key = key_of(&trace->threads.items[row]);
        uint32_t at = map_get(&total_of_key, key);
        if (at >= totals.count)
            map_put(&total_of_key, key, at = ARRAY_PUSH(totals, {0}));
        totals.items[at].thread = row;
        cost_add(&totals.items[at].cost, costs[row]);
    }
    ARRAY_SORT(totals, compare_threads);
    return totals;
}

thread_totals analysis_threads(const struct analysis *analysis, uint64_t (*key_of)(const struct thread *)) {
    const struct trace *trace = &analysis->profile->trace;
    OWNED struct cost *costs = memory_zeroed(trace->threads.count, sizeof *costs);
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
    while (sample_walk_next(&walk))
        cost_add(&costs[trace->tracks.items[walk.sample->track].thread], walk.cost);
    return thread_totals_of(trace, costs, key_of);
}
