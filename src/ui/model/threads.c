/* The threads, with their cost over time. */
#include "ui/model/state.h"

typedef ARRAY(struct thread_row) thread_rows;

/* Lanes added up. The bins that they reach are those from `first` up to `end`. */
struct bin_sums {
    double bins[TIMELINE_BINS];
    size_t first, end;
};

/* A sample of time comes at the end of what it stands for, which for a wait may be many bins. A thread cannot spend
 * more time in a bin than that is long, so the excess belongs to the bins before. */
static void add_lane(const struct model *model, const struct thread *thread, const struct lane *lane,
                     struct bin_sums *sums) {
    const struct timeline *timeline = &model->timeline;
    struct event event = model_event(model);
    bool is_limited = event.unit == UNIT_NANOSECONDS && thread->tid > 0; /* other lanes may hold several threads */
    size_t end = lane->first_bin + lane->bins.count;
    size_t bin = end;
    for (double excess = 0; bin > lane->first_bin || (bin && excess > 0);) {
        bin--;
        double weight = excess + (bin >= lane->first_bin ? lane->bins.items[bin - lane->first_bin] : 0);
        uint64_t left = timeline->span.last - timeline->span.first - ((uint64_t)bin << timeline->bin_shift);
        double length = (double)LESSER(left, ((uint64_t)1 << timeline->bin_shift) - 1) + 1;
        excess = is_limited ? GREATER(weight - length * (double)event.divisor, 0) : 0;
        sums->bins[bin] += weight - excess;
    }
    if (bin < end) {
        sums->first = sums->end ? LESSER(sums->first, bin) : bin;
        sums->end = GREATER(sums->end, end);
    }
}

static struct thread_row row_of_sums(const struct bin_sums *sums, struct result *result) {
    size_t count = sums->end - sums->first;
    double *bins = count ? memory_copy(&sums->bins[sums->first], count * sizeof *bins) : NULL;
    return (struct thread_row){.first_bin = sums->first, .bins = {result_own(result, bins), count}};
}

/* It has only the bins, and those of each state. */
static struct thread_row sum_lanes(const struct model *model, const uint32_t *ids, size_t count,
                                   struct result *result) {
    const struct lane *lanes = model->timeline.lanes.items;
    const struct thread *threads = model->profile.trace.threads.items;
    struct bin_sums sums = {0};
    bool has_states = false;
    for (size_t at = 0; at < count; at++) {
        add_lane(model, &threads[lanes[ids[at]].thread], &lanes[ids[at]], &sums);
        has_states |= lanes[ids[at]].states != NULL;
    }
    struct thread_row row = row_of_sums(&sums, result);
    struct thread_row *states = has_states ? result_own(result, memory_allocate(STATE_COUNT, sizeof *states)) : NULL;
    for (size_t state = 0; states && state < STATE_COUNT; state++) {
        sums = (struct bin_sums){0};
        for (size_t at = 0; at < count; at++)
            if (lanes[ids[at]].states)
                add_lane(model, &threads[lanes[ids[at]].thread], &lanes[ids[at]].states[state], &sums);
        states[state] = row_of_sums(&sums, result);
    }
    row.states = states;
    return row;
}

static struct thread_row row_of_lane(const struct model *model, uint32_t id, struct result *result) {
    const struct thread *thread = &model->profile.trace.threads.items[model->timeline.lanes.items[id].thread];
    struct thread_row row = sum_lanes(model, &id, 1, result);
    row.identity = thread_identity(thread);
    row.pid = thread->pid;
    row.tid = thread->tid;
    row.name = result_text(result, thread->name);
    return row;
}

static struct threads take_rows(const struct model *model, thread_rows rows, struct result *result) {
    struct threads threads = {
        .event = model_event(model), .span = model->timeline.span, .bin_shift = model->timeline.bin_shift};
    RESULT_TAKE(result, threads.rows, rows);
    const struct trace *trace = &model->profile.trace;
    if ((threads.heap_sizes.count = trace->heap_sizes.count))
        threads.heap_sizes.items = result_own(
            result, memory_copy(trace->heap_sizes.items, trace->heap_sizes.count * sizeof(struct heap_size)));
    ARRAY_EACH (row, threads.rows)
        cost_add(&threads.total, row->cost);
    return threads;
}

struct threads model_chosen_threads(const struct model *model, struct result *result) {
    OWNED bool *chosen = timeline_chosen_lanes(&model->timeline, &model->analysis.query.filter);
    SCOPED(index_array_free) index_array lanes = {0};
    for (uint32_t lane = 0; lane < model->timeline.lanes.count; lane++)
        if (chosen[lane])
            ARRAY_PUSH(lanes, lane);
    thread_rows rows = {0};
    ARRAY_PUSH(rows, sum_lanes(model, lanes.items, lanes.count, result));
    return take_rows(model, rows, result);
}

/* By their weight over all time, so that rows keep their order as the time range moves. */
static int compare_lanes(const void *first, const void *second, void *context) {
    const struct lane *lanes = context;
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    int order = COMPARE(lanes[b].cost.weight, lanes[a].cost.weight);
    return order ? order : COMPARE(a, b);
}

void answer_threads(struct model *model, const struct request *request, struct result *result) {
    (void)request;
    const struct timeline *timeline = &model->timeline;
    OWNED struct cost *costs = timeline_lane_costs(timeline, &model->analysis.query.filter, NULL);
    OWNED bool *chosen = timeline_chosen_lanes(timeline, &model->analysis.query.filter);
    SCOPED(index_array_free) index_array lanes = {0};
    for (uint32_t lane = 0; lane < timeline->lanes.count; lane++)
        if (!cost_is_zero(timeline->lanes.items[lane].cost))
            ARRAY_PUSH(lanes, lane);
    if (lanes.count)
        qsort_r(lanes.items, lanes.count, sizeof *lanes.items, compare_lanes, timeline->lanes.items);
    thread_rows rows = {0};
    ARRAY_EACH (lane, lanes) {
        struct thread_row row = row_of_lane(model, *lane, result);
        row.cost = costs[*lane];
        row.chosen = chosen[*lane];
        ARRAY_PUSH(rows, row);
    }
    result->threads = take_rows(model, rows, result);
}

/* The nodes whose own samples belong to the selection. */
static uint8_t *selected_nodes(const struct analysis *analysis, const struct selection *selection) {
    const struct call_tree *tree = NULL;
    uint8_t *scope = model_scope(selection, analysis, &tree);
    if (scope && tree == &analysis->tree)
        return scope;
    free(scope);
    tree = &analysis->tree;
    uint32_t key = selection_key(selection, tree->keys.grouping);
    if (key != NONE && tree->keys.grouping == GROUP_BY_FUNCTION)
        key = labels_row_function(&tree->keys.labels, key);
    scope = memory_zeroed(tree->nodes.count, sizeof *scope);
    for (size_t node = 0; node < tree->nodes.count; node++)
        if (tree->nodes.items[node].key == key || (node && scope[tree->nodes.items[node].parent]))
            scope[node] = SCOPE_COUNTED;
    return scope;
}

void answer_busiest_thread(struct model *model, const struct request *request, struct result *result) {
    OWNED uint8_t *scope = selected_nodes(&model->analysis, request->selection);
    OWNED bool *stacks = analysis_charged_stacks(&model->analysis, scope, SCOPE_COUNTED);
    OWNED struct cost *costs = timeline_lane_costs(&model->timeline, &model->analysis.query.filter, stacks);
    uint32_t busiest = NONE;
    for (uint32_t lane = 0; lane < model->timeline.lanes.count; lane++)
        if (!cost_is_zero(costs[lane]) && (busiest == NONE || costs[lane].weight > costs[busiest].weight))
            busiest = lane;
    thread_rows rows = {0};
    if (busiest != NONE)
        ARRAY_PUSH(rows, row_of_lane(model, busiest, result));
    result->threads = take_rows(model, rows, result);
}

void answer_hottest_of_thread(struct model *model, const struct request *request, struct result *result) {
    const struct call_tree *tree = &model->analysis.tree;
    uint32_t lane = map_get(&model->timeline.lane_table, request->thread);
    OWNED uint64_t *weights = memory_zeroed(tree->totals.count, sizeof *weights);
    uint32_t heaviest = NONE;
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(&model->analysis);
    while (sample_walk_next(&walk)) {
        if (model->timeline.lane_of_thread.items[model->profile.trace.tracks.items[walk.sample->track].thread] != lane)
            continue;
        uint32_t key = tree->nodes.items[walk.node].key;
        weights[key] += walk.cost.weight;
        heaviest = heaviest == NONE || weights[key] > weights[heaviest] ? key : heaviest;
    }
    if (heaviest == NONE)
        return;
    struct row row = row_of_key(&model->analysis, &tree->keys, heaviest);
    result->rows.items = RESULT_COPY(result, row);
    result->rows.count = 1;
}
