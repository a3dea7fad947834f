#include "core/query/analysis.h"

#include "core/base/parallel.h"
#include "core/query/idle.h"
#include "core/query/track_costs.h"
#include "core/query/tree_build.h"

void analysis_init(struct analysis *analysis, const struct profile *profile) {
    *analysis = (struct analysis){.profile = profile};
}

void analysis_free(struct analysis *analysis) {
    query_free(&analysis->query);
    stack_costs_free(&analysis->costs);
    call_tree_free(&analysis->tree);
    call_tree_free(&analysis->instances);
}

bool analysis_update(struct analysis *analysis, const struct query *query) {
    struct query copy = query_copy(query); /* `query` may be our own */
    analysis->idle_count = idle_threads_find(&copy.filter, &analysis->profile->trace);
    query_free(&analysis->query);
    analysis->query = copy;
    if (!stack_costs_update(&analysis->costs, &analysis->profile->trace, &copy.filter, &analysis->progress))
        return false;
    /* Templates apart are the one tree or the other, which need not then be built again. */
    bool merges = copy.templates == TEMPLATES_MERGE && copy.grouping == GROUP_BY_FUNCTION;
    if (merges != (analysis->instances.nodes.count != 0))
        SWAP(analysis->tree, analysis->instances);
    if (!merges)
        call_tree_clear(&analysis->instances);
    analysis->tree.lacks_nodes = analysis->instances.lacks_nodes = analysis->needs_no_nodes;
    return (!merges || call_tree_build(&analysis->instances, analysis->profile, &analysis->costs, &copy, TEMPLATES_FULL,
                                       &analysis->progress)) &&
           call_tree_build(&analysis->tree, analysis->profile, &analysis->costs, &copy, copy.templates,
                           &analysis->progress);
}

struct marking {
    const struct analysis *analysis;
    const uint8_t *marks;
    uint8_t mask;
    bool *charged;
};

static void mark_stacks(void *context, size_t first, size_t end) {
    const struct marking marking = *(const struct marking *)context;
    const struct stack_node *of_stack = marking.analysis->tree.of_stack.items;
    const struct ordered_stack *order = marking.analysis->costs.order.items;
    for (size_t at = first; at < end; at++) {
        uint32_t node = of_stack[at].charged;
        if (node != NONE && (!marking.marks || marking.marks[node] & marking.mask))
            marking.charged[order[at].stack] = true;
    }
}

bool *analysis_charged_stacks(const struct analysis *analysis, const uint8_t *marks, uint8_t mask) {
    bool *charged = memory_zeroed(analysis->costs.order.count, sizeof *charged);
    parallel_ranges(analysis->costs.order.count, mark_stacks, &(struct marking){analysis, marks, mask, charged});
    return charged;
}

struct sample_walk sample_walk_start(const struct analysis *analysis) {
    return (struct sample_walk){
        .analysis = analysis,
        .passes = sample_filter_tracks(&analysis->query.filter, &analysis->profile->trace),
        .reader = {&analysis->profile->trace.samples},
    };
}

void sample_walk_free(struct sample_walk *walk) {
    free(walk->passes);
    sample_reader_free(&walk->reader);
}

static struct cost *counted_track_costs(const struct analysis *analysis) {
    OWNED bool *stacks = query_leaves_stacks_out(&analysis->query) ? analysis_charged_stacks(analysis, NULL, 0) : NULL;
    return track_costs(&analysis->profile->trace, &analysis->query.filter, stacks);
}

struct state_costs analysis_states(const struct analysis *analysis) {
    const struct trace *trace = &analysis->profile->trace;
    struct state_costs costs = {0};
    if (!trace_has_states(trace, analysis->query.filter.event))
        return costs;
    OWNED struct cost *of_track = counted_track_costs(analysis);
    for (size_t track = 0; track < trace->tracks.count; track++)
        cost_add(&costs.of[trace->tracks.items[track].state], of_track[track]);
    return costs;
}

static void mark_samples(const struct analysis *analysis, bool *counts) {
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
    while (sample_walk_next(&walk))
        counts[walk.reader.next - 1] = true;
}

struct samples analysis_samples(const struct analysis *analysis, bool all_events) {
    const struct trace *trace = &analysis->profile->trace;
    OWNED bool *counts = memory_zeroed(trace->samples.count, sizeof *counts);
    mark_samples(analysis, counts);
    SCOPED(query_free) struct query query = query_copy(&analysis->query);
    SCOPED(analysis_free) struct analysis other;
    analysis_init(&other, analysis->profile);
    other.needs_no_nodes = true;
    for (query.filter.event = 0; all_events && query.filter.event < trace->events.count; query.filter.event++) {
        if (query.filter.event != analysis->query.filter.event) {
            analysis_update(&other, &query);
            mark_samples(&other, counts);
        }
    }
    struct samples samples = {0};
    const bool *next = counts;
    SAMPLES_EACH (sample, trace->samples)
        if (*next++)
            samples_add(&samples, *sample);
    return samples;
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
    OWNED struct cost *of_track = counted_track_costs(analysis);
    for (size_t track = 0; track < trace->tracks.count; track++)
        cost_add(&costs[trace->tracks.items[track].thread], of_track[track]);
    return thread_totals_of(trace, costs, key_of);
}
