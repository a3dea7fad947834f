#include "core/query/timeline.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/query/idle.h"
#include "core/query/track_costs.h"

void timeline_init(struct timeline *timeline, const struct profile *profile) {
    *timeline = (struct timeline){0};
    analysis_init(&timeline->analysis, profile);
    timeline->analysis.needs_no_nodes = true;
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

static bool count_the_same(const struct query *first, const struct query *second) {
    if (!sample_filter_equal(&first->filter, &second->filter))
        return false;
    if (!query_leaves_stacks_out(first) && !query_leaves_stacks_out(second))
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

static void widen_span(struct timeline *timeline) {
    struct time_span span = profile_time_span(timeline->analysis.profile);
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

static bool mark_counting_stacks(struct timeline *timeline, const struct analysis *known, struct progress progress) {
    free(timeline->counting);
    timeline->counting = NULL;
    if (!query_leaves_stacks_out(&timeline->query))
        return true;
    if (!known || !count_the_same(&known->query, &timeline->query)) {
        timeline->analysis.progress = progress;
        if (!analysis_update(&timeline->analysis, &timeline->query))
            return false;
        known = &timeline->analysis;
    }
    timeline->counting = analysis_charged_stacks(known, NULL, 0);
    return true;
}

/* The samples are read in parallel parts, each of which has its own lanes. */
struct scan {
    struct timeline *timeline;
    const uint32_t *lanes; /* by track */
    size_t end, parts;
    bool has_states;
};

static void add_weight(const struct scan *scan, uint32_t track, size_t bin, uint64_t weight) {
    struct lane *lane = &scan->timeline->lanes.items[scan->lanes[track]];
    add_to_bin(lane, bin, (double)weight);
    if (scan->has_states && !lane->states)
        lane->states = memory_zeroed(STATE_COUNT, sizeof *lane->states);
    if (scan->has_states)
        add_to_bin(&lane->states[trace_of(scan->timeline)->tracks.items[track].state], bin, (double)weight);
}

/* Whether the next rows all lie in the bin that starts then. If so, the reader moves past them. */
static inline bool skip_within_bin(struct group_reader *reader, size_t count, uint64_t start, unsigned shift) {
    uint64_t time = reader->time;
    uint64_t offsets = 0;
    for (size_t row = reader->row; row < reader->row + count; row++) {
        time += column_at(&reader->columns[COLUMN_GAP], row);
        offsets |= time - start;
    }
    if (offsets >> shift)
        return false;
    reader->time = time;
    reader->row += (uint32_t)count;
    return true;
}

static struct cost read_group(const struct scan *scan, const struct sample_group *group) {
    const struct timeline *timeline = scan->timeline;
    const bool *counting = timeline->counting;
    uint64_t start = timeline->span.first;
    unsigned shift = timeline->bin_shift;
    size_t bin = (group->span.first - start) >> shift;
    if (!counting && !group->lacks_times && bin == (group->span.last - start) >> shift) {
        add_weight(scan, group->track, bin, group->cost.weight);
        return group->cost;
    }
    struct cost cost = {0};
    uint64_t in_bin = 0;
    struct group_reader reader = trace_charged_group(trace_of(timeline), group, timeline->query.filter.charge);
    bool marks[BATCH_ROWS];
    for (size_t count; (count = group_reader_marks(&reader, group, counting, marks));) {
        size_t first_row = reader.row;
        if (!group->lacks_times && skip_within_bin(&reader, count, start + ((uint64_t)bin << shift), shift)) {
            struct cost counted = group_reader_marked_cost(&reader, first_row, marks, count);
            cost_add(&cost, counted);
            in_bin += counted.weight;
            continue;
        }
        for (size_t at = 0; at < count; at++) {
            struct sample sample = group_reader_next(&reader);
            struct cost counted = cost_times(sample_cost(&sample), marks[at]);
            cost_add(&cost, counted);
            if (sample.time && (sample.time - start) >> shift != bin) {
                add_weight(scan, group->track, bin, in_bin);
                bin = (sample.time - start) >> shift;
                in_bin = 0;
            }
            in_bin += sample.time ? counted.weight : 0;
        }
    }
    if (group->span.first)
        add_weight(scan, group->track, bin, in_bin);
    return cost;
}

static void read_part(void *context, size_t part) {
    const struct scan *scan = context;
    const struct samples *samples = &trace_of(scan->timeline)->samples;
    SCOPED(group_walk_free) struct group_walk walk = {samples, scan->timeline->samples_read, scan->end};
    while (group_walk_next(&walk)) {
        uint32_t lane = scan->lanes[walk.group->track];
        if (lane != NONE && lane % scan->parts == part)
            cost_add(&scan->timeline->lanes.items[lane].cost, read_group(scan, walk.group));
    }
}

static bool read_samples(struct timeline *timeline, const struct analysis *known, struct progress progress) {
    const struct trace *trace = trace_of(timeline);
    if (timeline->samples_read == trace->samples.count)
        return true;
    if (!mark_counting_stacks(timeline, known, progress))
        return false;
    OWNED uint32_t *lanes = lanes_of_tracks(timeline);
    struct scan scan = {timeline, lanes, .has_states = trace_has_states(trace, timeline->query.filter.event)};
    for (; timeline->samples_read < trace->samples.count; timeline->samples_read = scan.end) {
        if (!progress_report(&progress, "Reading samples", timeline->samples_read, trace->samples.count))
            return false;
        scan.end = samples_round_end(&trace->samples, timeline->samples_read);
        scan.parts = LESSER(parallel_width(), 1 + (scan.end - timeline->samples_read) / CHUNK_ROWS / 4);
        parallel_each(scan.parts, read_part, &scan);
    }
    return true;
}

bool timeline_update(struct timeline *timeline, const struct query *query, const struct analysis *known,
                     struct progress progress) {
    const struct profile *profile = timeline->analysis.profile;
    struct query wide = query_copy(query);
    idle_threads_find(&wide.filter, &profile->trace);
    wide.filter.from = wide.filter.until = wide.filter.tids.count = 0;
    text_array_free(&wide.filter.thread_names);
    wide.templates = TEMPLATES_FULL;
    wide.grouping = GROUP_BY_FUNCTION;

    bool rewritten = timeline->sample_generation != profile->trace.sample_generation;
    /* A newly symbolized address may change whether a transform keeps stacks that were read already. */
    bool renamed = query_leaves_stacks_out(&wide) && timeline->resolutions_read != profile->symbols.resolutions.count;
    if (rewritten || renamed || !count_the_same(&timeline->query, &wide))
        forget_samples(timeline);
    if (rewritten) {
        timeline->span = (struct time_span){0};
        timeline->lanes.count = timeline->lane_of_thread.count = 0;
        map_free(&timeline->lane_table);
    }
    timeline->sample_generation = profile->trace.sample_generation;
    timeline->resolutions_read = profile->symbols.resolutions.count;
    query_free(&timeline->query);
    timeline->query = wide;

    add_lanes(timeline);
    widen_span(timeline);
    return read_samples(timeline, known, progress);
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
    struct sample_filter timed = timeline->query.filter;
    timed.from = filter->from;
    timed.until = filter->until;
    OWNED struct cost *of_track = track_costs(trace, &timed, stacks ? stacks : timeline->counting);
    for (size_t track = 0; track < trace->tracks.count; track++)
        cost_add(&costs[timeline->lane_of_thread.items[trace->tracks.items[track].thread]], of_track[track]);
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
