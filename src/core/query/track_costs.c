#include "core/query/track_costs.h"

#include "core/base/parallel.h"

struct scan {
    const struct trace *trace;
    const struct sample_filter *filter;
    const bool *stacks, *passes;
    size_t part_rows;
    struct cost *costs; /* by part and track */
};

static struct cost cost_of_group(const struct scan *scan, const struct sample_group *group) {
    enum overlap overlap = scan->passes[group->track] ? sample_filter_overlap(scan->filter, group) : OVERLAP_NONE;
    if (overlap == OVERLAP_ALL && !scan->stacks)
        return group->cost;
    struct cost cost = {0};
    struct group_reader reader = trace_charged_group(scan->trace, group, scan->filter->charge);
    bool marks[BATCH_ROWS];
    for (size_t count; overlap != OVERLAP_NONE && (count = group_reader_marks(&reader, group, scan->stacks, marks));) {
        if (overlap == OVERLAP_ALL) {
            cost_add(&cost, group_reader_marked_cost(&reader, reader.row, marks, count));
            reader.row += (uint32_t)count;
            continue;
        }
        for (size_t at = 0; at < count; at++) {
            struct sample sample = group_reader_next(&reader);
            cost_add(&cost,
                     cost_times(sample_cost(&sample), marks[at] & sample_filter_holds_time(scan->filter, sample.time)));
        }
    }
    return cost;
}

static void read_part(void *context, size_t part) {
    const struct scan *scan = context;
    const struct trace *trace = scan->trace;
    SCOPED(group_walk_free)
    struct group_walk walk = {&trace->samples, part * scan->part_rows,
                              LESSER((part + 1) * scan->part_rows, trace->samples.count)};
    while (group_walk_next(&walk))
        cost_add(&scan->costs[part * trace->tracks.count + walk.group->track], cost_of_group(scan, walk.group));
}

struct cost *track_costs(const struct trace *trace, const struct sample_filter *filter, const bool *stacks) {
    size_t tracks = trace->tracks.count;
    size_t chunks = trace->samples.chunks.count + 1;
    size_t parts = LESSER(parallel_width(), chunks);
    OWNED bool *passes = sample_filter_tracks(filter, trace);
    struct cost *costs = memory_zeroed(parts * tracks, sizeof *costs);
    parallel_each(parts, read_part,
                  &(struct scan){trace, filter, stacks, passes, (chunks / parts + 1) * CHUNK_ROWS, costs});
    for (size_t at = tracks; at < parts * tracks; at++)
        cost_add(&costs[at % tracks], costs[at]);
    return costs;
}
