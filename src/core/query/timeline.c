#include "core/query/timeline.h"

#include "core/base/text.h"
#include "core/query/idle.h"

void timeline_init(struct timeline *timeline, const struct profile *profile) {
    *timeline = (struct timeline){0};
    analysis_init(&timeline->analysis, profile);
}

static void forget_samples(struct timeline *timeline) {
    ARRAY_EACH (lane, timeline->lanes) {
        for (size_t state = 0; lane->states && state < STATE_COUNT; state++)
            ARRAY_FREE(lane->states[state].bins);
        free(lane->states);
        ARRAY_FREE(lane->bins);
        *lane = (struct lane){.thread = lane->thread};
    }
    timeline->samples_read = timeline->bin_shift = 0;
}

void timeline_free(struct timeline *timeline) {
    forget_samples(timeline);
    ARRAY_FREE(timeline->lanes);
    free(timeline->counting);
    ARRAY_FREE(timeline->lane_of_thread);
    map_free(&timeline->lane_table);
    query_free(&timeline->query);
    analysis_free(&timeline->analysis);
}

static const struct trace *trace_of(const struct timeline *timeline) {
    return &timeline->analysis.profile->trace;
}

static bool leaves_stacks_out(const struct query *query) {
    ARRAY_EACH (transform, query->transforms)
        if (transform->kind != TRANSFORM_MERGE && transform->kind != TRANSFORM_COLLAPSE)
            return true;
    return query->modules.count != 0;
}

static bool count_the_same(const struct query *first, const struct query *second) {
    if (!sample_filter_equal(&first->filter, &second->filter))
        return false;
    if (!leaves_stacks_out(first) && !leaves_stacks_out(second))
        return true;
    if (first->transforms.count != second->transforms.count || !text_array_equal(&first->modules, &second->modules))
        return false;
    for (size_t at = 0; at < first->transforms.count; at++) {
        const struct transform *a = &first->transforms.items[at];
        const struct transform *b = &second->transforms.items[at];
        if (a->kind != b->kind || a->selector != b->selector || a->function != b->function ||
            !text_equal(a->text, b->text))
            return false;
    }
    return true;
}

static void add_lanes(struct timeline *timeline) {
    const struct trace *trace = trace_of(timeline);
    for (uint32_t row = (uint32_t)timeline->lane_of_thread.count; row < trace->threads.count; row++) {
        uint64_t key = thread_identity(&trace->threads.items[row]);
        uint32_t lane = map_get(&timeline->lane_table, key);
        if (lane == NONE)
            map_put(&timeline->lane_table, key, lane = ARRAY_PUSH(timeline->lanes, {0}));
        timeline->lanes.items[lane].thread = row;
        ARRAY_PUSH(timeline->lane_of_thread, lane);
    }
}

static void extend_bins(struct lane *lane, size_t bin) {
    size_t count = lane->bins.count;
    if (!count)
        lane->first_bin = bin;
    if (bin < lane->first_bin) {
        size_t added = lane->first_bin - bin;
        ARRAY_RESIZE(lane->bins, count + added, 0);
        memmove(lane->bins.items + added, lane->bins.items, count * sizeof *lane->bins.items);
        memset(lane->bins.items, 0, added * sizeof *lane->bins.items);
        lane->first_bin = bin;
    } else {
        ARRAY_RESIZE(lane->bins, bin - lane->first_bin + 1, 0);
    }
}

static inline void add_to_bin(struct lane *lane, size_t bin, double weight) {
    if (bin - lane->first_bin >= lane->bins.count)
        extend_bins(lane, bin);
    lane->bins.items[bin - lane->first_bin] += weight;
}

static void halve_bins(struct lane *lane) {
    struct lane halved = {lane->thread, lane->cost, .states = lane->states};
    for (size_t at = 0; at < lane->bins.count; at++)
        add_to_bin(&halved, (lane->first_bin + at) / 2, lane->bins.items[at]);
    ARRAY_FREE(lane->bins);
    *lane = halved;
}

static void widen_span(struct timeline *timeline, size_t first_new) {
    struct time_span span = time_span_widen(timeline->span, trace_of(timeline), first_new);
    if (span.first != timeline->span.first)
        forget_samples(timeline);
    timeline->span = span;
    for (; (span.last - span.first) >> timeline->bin_shift >= TIMELINE_BINS; timeline->bin_shift++)
        ARRAY_EACH (lane, timeline->lanes) {
            halve_bins(lane);
            for (size_t state = 0; lane->states && state < STATE_COUNT; state++)
                halve_bins(&lane->states[state]);
        }
}

/* By track; NONE where its samples do not count. */
static uint32_t *lanes_of_tracks(const struct timeline *timeline) {
    const struct trace *trace = trace_of(timeline);
    OWNED bool *passes = sample_filter_tracks(&timeline->query.filter, trace);
    uint32_t *lanes = memory_allocate(trace->tracks.count, sizeof *lanes);
    for (size_t track = 0; track < trace->tracks.count; track++)
        lanes[track] = passes[track] ? timeline->lane_of_thread.items[trace->tracks.items[track].thread] : NONE;
    return lanes;
}

static void mark_counting_stacks(struct timeline *timeline, const struct analysis *known) {
    free(timeline->counting);
    timeline->counting = NULL;
    if (!leaves_stacks_out(&timeline->query))
        return;
    if (!known || !count_the_same(&known->query, &timeline->query)) {
        analysis_update(&timeline->analysis, &timeline->query);
        known = &timeline->analysis;
    }
    timeline->counting = analysis_charged_stacks(known, NULL, 0);
}

/* The sample's cost, or zero; without a branch to mispredict. */
static inline struct cost cost_if(bool counts, const struct trace *trace, size_t sample) {
    return (struct cost){trace->samples.items[sample].weight * counts, trace_sample_count(trace, sample) * counts};
}

static void read_samples(struct timeline *timeline, const struct analysis *known) {
    const struct trace *trace = trace_of(timeline);
    OWNED uint32_t *lanes = lanes_of_tracks(timeline);
    if (timeline->samples_read == trace->samples.count)
        return;
    mark_counting_stacks(timeline, known);
    const bool *counting = timeline->counting;
    bool has_states = trace_has_states(trace, timeline->query.filter.event);
    for (size_t at = timeline->samples_read; at < trace->samples.count; at++) {
        const struct sample *sample = &trace->samples.items[at];
        if (lanes[sample->track] == NONE)
            continue;
        struct lane *lane = &timeline->lanes.items[lanes[sample->track]];
        struct cost cost = cost_if(
            !counting || counting[trace_charged_stack(trace, sample, timeline->query.filter.charge)], trace, at);
        cost_add(&lane->cost, cost);
        if (!sample->time)
            continue;
        size_t bin = (sample->time - timeline->span.first) >> timeline->bin_shift;
        add_to_bin(lane, bin, (double)cost.weight);
        if (has_states && !lane->states)
            lane->states = memory_zeroed(STATE_COUNT, sizeof *lane->states);
        if (has_states)
            add_to_bin(&lane->states[trace->tracks.items[sample->track].state], bin, (double)cost.weight);
    }
    timeline->samples_read = trace->samples.count;
}

void timeline_update(struct timeline *timeline, const struct query *query, const struct analysis *known) {
    const struct profile *profile = timeline->analysis.profile;
    struct query wide = query_copy(query);
    idle_threads_find(&wide.filter, &profile->trace);
    wide.filter.from = wide.filter.until = wide.filter.tids.count = 0;
    text_array_free(&wide.filter.thread_names);
    wide.templates = TEMPLATES_FULL;
    wide.grouping = GROUP_BY_FUNCTION;

    size_t first_new = timeline->samples_read;
    bool rewritten = timeline->sample_generation != profile->trace.sample_generation;
    /* A newly symbolized address may change whether a transform keeps stacks that were read already. */
    bool renamed = leaves_stacks_out(&wide) && timeline->resolutions_read != profile->symbols.resolutions.count;
    if (rewritten || renamed || !count_the_same(&timeline->query, &wide))
        forget_samples(timeline);
    if (rewritten) {
        timeline->span = (struct time_span){first_new = 0, 0};
        timeline->lanes.count = timeline->lane_of_thread.count = 0;
        map_free(&timeline->lane_table);
    }
    timeline->sample_generation = profile->trace.sample_generation;
    timeline->resolutions_read = profile->symbols.resolutions.count;
    query_free(&timeline->query);
    timeline->query = wide;

    add_lanes(timeline);
    widen_span(timeline, first_new);
    read_samples(timeline, known);
}

struct cost *timeline_lane_costs(const struct timeline *timeline, const struct sample_filter *filter,
                                 const bool *stacks) {
    const struct trace *trace = trace_of(timeline);
    struct cost *costs = memory_zeroed(timeline->lanes.count, sizeof *costs);
    if (!filter->from && !filter->until && !stacks) {
        for (size_t lane = 0; lane < timeline->lanes.count; lane++)
            costs[lane] = timeline->lanes.items[lane].cost;
        return costs;
    }
    OWNED uint32_t *lanes = lanes_of_tracks(timeline);
    stacks = stacks ? stacks : timeline->counting;
    for (size_t at = 0; at < timeline->samples_read; at++) {
        const struct sample *sample = &trace->samples.items[at];
        if (lanes[sample->track] != NONE && sample_filter_holds_time(filter, sample->time))
            cost_add(&costs[lanes[sample->track]],
                     cost_if(!stacks || stacks[trace_charged_stack(trace, sample, filter->charge)], trace, at));
    }
    return costs;
}

bool *timeline_chosen_lanes(const struct timeline *timeline, const struct sample_filter *filter) {
    const struct trace *trace = trace_of(timeline);
    OWNED bool *passes = sample_filter_tracks(filter, trace);
    bool *chosen = memory_zeroed(timeline->lanes.count, sizeof *chosen);
    for (size_t track = 0; track < trace->tracks.count; track++)
        chosen[timeline->lane_of_thread.items[trace->tracks.items[track].thread]] |= passes[track];
    return chosen;
}
