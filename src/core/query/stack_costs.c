#include "core/query/stack_costs.h"

#include "core/base/parallel.h"

enum {
    STACKS_AHEAD = 32,
    PART_SHIFT = 12, /* threads share out the stacks in runs of 4,096, whose costs lie together in memory */
};

static void sums_free(struct stack_sums *sums) {
    ARRAY_FREE(sums->before);
    sample_filter_free(&sums->filter);
}

void stack_costs_free(struct stack_costs *costs) {
    ARRAY_FREE(costs->order);
    ARRAY_FREE(costs->position);
    ARRAY_FREE(costs->is_on_stack);
    sums_free(&costs->now);
    sums_free(&costs->earlier);
}

struct placing {
    uint32_t extent; /* the number of descendants, and once placed, the next free position below */
    uint32_t depth;
};

struct ordering {
    struct stack_costs *costs;
    const struct stack *stacks;
    const struct placing *placings;
};

static void fill_order(void *context, size_t first, size_t end) {
    const struct ordering ordering = *(const struct ordering *)context;
    struct ordered_stack *order = ordering.costs->order.items;
    const uint32_t *positions = ordering.costs->position.items;
    for (size_t stack = first; stack < end; stack++) {
        __builtin_prefetch(&order[positions[LESSER(stack + STACKS_AHEAD, end - 1)]], 1);
        struct placing placing = ordering.placings[stack];
        order[positions[stack]] =
            (struct ordered_stack){(uint32_t)stack, ordering.stacks[stack].address, placing.depth, placing.extent};
    }
}

/* Parents precede children, so a backward pass sizes the subtrees and a forward pass places them. */
static void order_stacks(struct stack_costs *costs, const struct trace *trace) {
    const struct stack *stacks = trace->stacks.items;
    size_t count = trace->stacks.count;
    OWNED struct placing *placings = memset(memory_allocate(count, sizeof *placings), 0, count * sizeof *placings);
    ARRAY_RESIZE(costs->is_on_stack, trace->addresses.count, 0);
    for (size_t stack = count; stack--;) {
        costs->is_on_stack.items[stacks[stack].address] = true;
        __builtin_prefetch(&placings[LESSER(stacks[stack - LESSER(stack, STACKS_AHEAD)].parent, count)], 1);
        if (stacks[stack].parent != NONE)
            placings[stacks[stack].parent].extent += placings[stack].extent + 1;
    }

    ARRAY_RESERVE(costs->order, count);
    ARRAY_RESERVE(costs->position, count);
    costs->order.count = costs->position.count = count;
    struct placing top = {0, NONE};
    for (uint32_t stack = 0; stack < count; stack++) {
        __builtin_prefetch(&placings[LESSER(stacks[LESSER(stack + STACKS_AHEAD, count - 1)].parent, count)], 1);
        struct placing *parent = stacks[stack].parent == NONE ? &top : &placings[stacks[stack].parent];
        uint32_t position = costs->position.items[stack] = parent->extent;
        parent->extent += placings[stack].extent + 1;
        placings[stack] = (struct placing){position + 1, parent->depth + 1};
    }
    parallel_ranges(count, fill_order, &(struct ordering){costs, stacks, placings});
}

/* New stacks shift the old ones but keep their order, so the costs read so far spread out in place. */
static void spread_costs(struct stack_costs *costs) {
    size_t known = GREATER(costs->now.before.count, 1) - 1;
    size_t from = known;
    ARRAY_RESIZE(costs->now.before, costs->order.count + 1, 0);
    struct cost *self = costs->now.before.items + 1;
    for (size_t to = costs->order.count; from && to--;)
        self[to] = costs->order.items[to].stack < known ? self[--from] : (struct cost){0};
    for (size_t to = 0; known && to < costs->order.count && costs->order.items[to].stack >= known; to++)
        self[to] = (struct cost){0};
}

/* The samples are summed in parallel parts. Each part takes the samples of its own stacks, so no two write one cost. */
struct scan {
    struct stack_costs *costs;
    const struct trace *trace;
    const bool *passes;
    size_t end;
    uint32_t part_mask;
};

/* Each sample takes two random accesses: its stack's position, and then that position's cost. Samples are taken in
 * batches, with each access prefetched for the whole batch, so that the cache misses overlap. */
ALWAYS_INLINE void read_group(const struct scan *scan, size_t part, const struct sample_group *group,
                              bool checks_times) {
    const struct sample_filter filter = scan->costs->now.filter;
    const uint32_t *position_of = scan->costs->position.items;
    struct cost *self = scan->costs->now.before.items + 1;
    struct group_reader reader = trace_charged_group(scan->trace, group, filter.charge);
    while (reader.row < group->rows) {
        uint32_t rows[BATCH_ROWS];
        uint32_t positions[BATCH_ROWS];
        size_t count = 0;
        for (uint32_t end = LESSER(group->rows, reader.row + BATCH_ROWS); reader.row < end;) {
            rows[count] = reader.row;
            struct sample sample = group_reader_next(&reader);
            positions[count] = sample.stack;
            count += ((sample.stack >> PART_SHIFT & scan->part_mask) == part) &
                     (!checks_times || sample_filter_holds_time(&filter, sample.time));
        }
        for (size_t at = 0; at < count; at++)
            positions[at] = position_of[positions[at]];
        for (size_t at = 0; at < count; at++)
            __builtin_prefetch(&self[positions[at]], 1);
        for (size_t at = 0; at < count; at++)
            cost_add(&self[positions[at]], group_reader_cost(&reader, rows[at]));
    }
}

static void read_part(void *context, size_t part) {
    const struct scan scan = *(const struct scan *)context;
    SCOPED(group_walk_free) struct group_walk walk = {&scan.trace->samples, scan.costs->now.samples_read, scan.end};
    while (group_walk_next(&walk)) {
        enum overlap overlap =
            scan.passes[walk.group->track] ? sample_filter_overlap(&scan.costs->now.filter, walk.group) : OVERLAP_NONE;
        if (overlap == OVERLAP_ALL)
            read_group(&scan, part, walk.group, false);
        else if (overlap == OVERLAP_SOME)
            read_group(&scan, part, walk.group, true);
    }
}

static bool read_samples(struct stack_costs *costs, const struct trace *trace, const struct progress *progress) {
    OWNED bool *passes = sample_filter_tracks(&costs->now.filter, trace);
    while (costs->now.samples_read < trace->samples.count) {
        if (!progress_report(progress, "Reading samples", costs->now.samples_read, trace->samples.count))
            return false;
        size_t end = samples_round_end(&trace->samples, costs->now.samples_read);
        uint32_t parts = 1;
        while (2 * parts <= LESSER(parallel_width(), (end - costs->now.samples_read) / CHUNK_ROWS / 2))
            parts *= 2;
        parallel_each(parts, read_part, &(struct scan){costs, trace, passes, end, parts - 1});
        costs->now.samples_read = end;
    }
    return true;
}

static void start_sums(struct stack_sums *sums, const struct sample_filter *filter) {
    sample_filter_free(&sums->filter);
    sums->filter = sample_filter_copy(filter);
    sums->samples_read = sums->before.count = 0;
}

bool stack_costs_update(struct stack_costs *costs, const struct trace *trace, const struct sample_filter *filter,
                        const struct progress *progress) {
    if (costs->sample_generation != trace->sample_generation)
        costs->now.samples_read = costs->now.before.count = costs->earlier.samples_read = costs->earlier.before.count =
            0;
    costs->sample_generation = trace->sample_generation;
    if (!sample_filter_equal(&costs->now.filter, filter) &&
        (costs->now.samples_read == trace->samples.count || sample_filter_equal(&costs->earlier.filter, filter)))
        SWAP(costs->now, costs->earlier);
    if (!sample_filter_equal(&costs->now.filter, filter))
        start_sums(&costs->now, filter);
    costs->whole = (struct cost){0};
    for (size_t track = 0; track < trace->tracks.count; track++)
        if (trace->tracks.items[track].event == filter->event)
            cost_add(&costs->whole, samples_track_cost(&trace->samples, track));
    if (costs->now.is_summed && costs->now.before.count == trace->stacks.count + 1 &&
        costs->now.samples_read == trace->samples.count)
        return true;

    costs->now.version = GREATER(costs->now.version, costs->earlier.version) + 1;
    for (size_t at = costs->now.before.count; costs->now.is_summed && at > 1; at--)
        cost_subtract(&costs->now.before.items[at - 1], costs->now.before.items[at - 2]);
    costs->now.is_summed = false;
    if (costs->order.count != trace->stacks.count)
        order_stacks(costs, trace);
    if (costs->now.before.count != costs->order.count + 1)
        spread_costs(costs);
    if (!read_samples(costs, trace, progress))
        return false;

    struct cost sum = {0};
    ARRAY_EACH (cost, costs->now.before) {
        cost_add(&sum, *cost);
        *cost = sum;
    }
    costs->now.is_summed = true;
    return true;
}
