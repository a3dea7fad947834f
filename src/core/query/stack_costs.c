#include "core/query/stack_costs.h"

#include "core/base/parallel.h"

enum {
    BATCH = 256,
    PART_SHIFT = 12, /* threads share out the stacks in runs of 4,096, whose costs lie together in memory */
    PARALLEL_SAMPLES = 1 << 18,
};

void stack_costs_free(struct stack_costs *costs) {
    ARRAY_FREE(costs->order);
    ARRAY_FREE(costs->position);
    ARRAY_FREE(costs->self);
    ARRAY_FREE(costs->subtree_weight);
    sample_filter_free(&costs->filter);
}

/* Parents precede children, so a backward pass sizes the subtrees and a forward pass places them. */
static void order_stacks(struct stack_costs *costs, const struct trace *trace) {
    const struct stack *stacks = trace->stacks.items;
    size_t count = trace->stacks.count;
    struct placing {
        uint32_t extent; /* the number of descendants, and once placed, the next free position below */
        uint32_t depth;
    };
    OWNED struct placing *placings = memory_zeroed(count, sizeof *placings);
    for (size_t stack = count; stack--;)
        if (stacks[stack].parent != NONE)
            placings[stacks[stack].parent].extent += placings[stack].extent + 1;

    ARRAY_RESERVE(costs->order, count);
    ARRAY_RESERVE(costs->position, count);
    costs->order.count = costs->position.count = count;
    struct placing top = {0, NONE};
    for (uint32_t stack = 0; stack < count; stack++) {
        struct placing *parent = stacks[stack].parent == NONE ? &top : &placings[stacks[stack].parent];
        uint32_t position = parent->extent;
        parent->extent += placings[stack].extent + 1;
        placings[stack] = (struct placing){position + 1, parent->depth + 1};
        costs->position.items[stack] = position;
        costs->order.items[position] =
            (struct ordered_stack){stack, stacks[stack].address, parent->depth + 1, parent->extent};
    }
}

/* New stacks shift the old ones but keep their order, so the costs read so far spread out in place. */
static void spread_costs(struct stack_costs *costs) {
    size_t known = costs->self.count;
    size_t from = known;
    ARRAY_RESIZE(costs->self, costs->order.count, 0);
    for (size_t to = costs->order.count; from && to--;)
        costs->self.items[to] = costs->order.items[to].stack < known ? costs->self.items[--from] : (struct cost){0};
    for (size_t to = 0; known && to < costs->order.count && costs->order.items[to].stack >= known; to++)
        costs->self.items[to] = (struct cost){0};
}

/* The samples are summed in parallel parts. Each part takes the samples of its own stacks, so no two write one cost. */
struct scan {
    struct stack_costs *costs;
    const struct trace *trace;
    const bool *passes;
    uint32_t part_mask;
};

/* Each sample takes two random accesses: its stack's position, and then that position's cost. Samples are taken in
 * batches, with each access prefetched for the whole batch, so that the cache misses overlap. */
static void read_part(void *context, size_t part) {
    const struct scan scan = *(const struct scan *)context;
    const struct sample_filter filter = scan.costs->filter;
    const struct sample *samples = scan.trace->samples.items;
    const uint32_t *position_of = scan.costs->position.items;
    struct cost *self = scan.costs->self.items;
    for (size_t next = scan.costs->samples_read, end = scan.trace->samples.count; next < end;) {
        size_t rows[BATCH];
        uint32_t positions[BATCH];
        size_t count = 0;
        for (; count < BATCH && next < end; next++) {
            uint32_t stack = trace_charged_stack(scan.trace, &samples[next], filter.charge);
            bool passes = scan.passes[samples[next].track] & ((stack >> PART_SHIFT & scan.part_mask) == part) &
                          sample_filter_holds_time(&filter, samples[next].time);
            __builtin_prefetch(&position_of[stack * passes]);
            rows[count] = next;
            positions[count] = stack;
            count += passes;
        }
        for (size_t at = 0; at < count; at++)
            positions[at] = position_of[positions[at]];
        for (size_t at = 0; at < count; at++)
            __builtin_prefetch(&self[positions[at]], 1);
        for (size_t at = 0; at < count; at++)
            cost_add(&self[positions[at]],
                     (struct cost){samples[rows[at]].weight, trace_sample_count(scan.trace, rows[at])});
    }
}

static void read_samples(struct stack_costs *costs, const struct trace *trace) {
    OWNED bool *passes = sample_filter_tracks(&costs->filter, trace);
    uint32_t parts = trace->samples.count - costs->samples_read > PARALLEL_SAMPLES ? 2 : 1;
    parallel_each(parts, read_part, &(struct scan){costs, trace, passes, parts - 1});
    costs->samples_read = trace->samples.count;

    struct cost whole = costs->whole;
    for (size_t at = costs->samples_in_whole; at < trace->samples.count; at++)
        if (trace->tracks.items[trace->samples.items[at].track].event == costs->filter.event)
            cost_add(&whole, (struct cost){trace->samples.items[at].weight, trace_sample_count(trace, at)});
    costs->whole = whole;
    costs->samples_in_whole = trace->samples.count;
}

/* A subtree is a range of positions, so its weight is a difference of running sums. */
static void sum_subtrees(struct stack_costs *costs) {
    size_t count = costs->order.count;
    ARRAY_RESERVE(costs->subtree_weight, count + 1);
    costs->subtree_weight.count = count;
    uint64_t *weights = costs->subtree_weight.items;
    weights[0] = 0;
    for (size_t at = 0; at < count; at++) {
        struct cost self = costs->self.items[at];
        weights[at + 1] = weights[at] + (self.weight ? self.weight : self.samples != 0);
    }
    for (size_t at = 0; at < count; at++)
        weights[at] = weights[costs->order.items[at].end] - weights[at];
}

void stack_costs_update(struct stack_costs *costs, const struct trace *trace, const struct sample_filter *filter) {
    if (costs->filter.event != filter->event || costs->sample_generation != trace->sample_generation) {
        costs->samples_in_whole = 0;
        costs->whole = (struct cost){0};
    }
    if (!sample_filter_equal(&costs->filter, filter) || costs->sample_generation != trace->sample_generation) {
        sample_filter_free(&costs->filter);
        costs->filter = sample_filter_copy(filter);
        costs->sample_generation = trace->sample_generation;
        costs->samples_read = costs->self.count = 0;
    }
    if (costs->self.count == trace->stacks.count && costs->samples_read == trace->samples.count)
        return;
    if (costs->order.count != trace->stacks.count)
        order_stacks(costs, trace);
    if (costs->self.count != costs->order.count)
        spread_costs(costs);
    read_samples(costs, trace);
    sum_subtrees(costs);
}
