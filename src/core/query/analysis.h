/* A query applied to a profile. Every result, report and export is made from one. */
#pragma once

#include "core/base/progress.h"
#include "core/query/call_tree.h"

struct analysis {
    const struct profile *profile;
    struct progress progress; /* its owner may set this, to watch and cancel updates */
    bool needs_no_nodes;      /* and this, before the first: see call_tree.lacks_nodes */
    struct query query;
    size_t idle_count; /* the threads that it leaves out as idle */
    struct stack_costs costs;
    struct call_tree tree;
    struct call_tree instances; /* while templates are merged: the same query with them apart */
};

void analysis_init(struct analysis *analysis, const struct profile *profile);
void analysis_free(struct analysis *analysis);
/* Brings it up to date with the profile and with `query`, which is copied. Node indices do not survive this, and once
 * the profile has grown nothing else may be asked of the analysis before it. False if it was cancelled; the same
 * then holds. */
bool analysis_update(struct analysis *analysis, const struct query *query);

/* The cost of the samples that count. */
static inline struct cost analysis_total(const struct analysis *analysis) {
    return analysis->tree.nodes.items[CALL_TREE_ROOT].total;
}

/* The same by state. Zeros unless trace_has_states. */
struct state_costs analysis_states(const struct analysis *analysis);

static inline uint32_t analysis_stack_of(const struct analysis *analysis, const struct sample *sample) {
    return trace_charged_stack(&analysis->profile->trace, sample, analysis->query.filter.charge);
}

/* The node that a stack's own samples go to, or NONE if the query leaves them out. */
static inline uint32_t analysis_stack_node(const struct analysis *analysis, uint32_t stack) {
    return analysis->tree.of_stack.items[analysis->costs.position.items[stack]].charged;
}

/* By stack: whether its own samples count, and go to a node whose mark has a bit of `mask`. With NULL for `marks`, any
 * node will do. The caller frees it. A byte for each stack stays in the cache while the samples stream by. */
bool *analysis_charged_stacks(const struct analysis *analysis, const uint8_t *marks, uint8_t mask);

/* Visits the samples that count:
 *
 *     SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
 *     while (sample_walk_next(&walk)) */
struct sample_walk {
    const struct sample *sample;
    struct cost cost;
    uint32_t node;

    const struct analysis *analysis;
    bool *passes;
    struct sample_reader reader;
};

struct sample_walk sample_walk_start(const struct analysis *analysis);
void sample_walk_free(struct sample_walk *walk);

static inline bool sample_walk_next(struct sample_walk *walk) {
    enum {
        SAMPLES_AHEAD = 24,
    };
    const struct analysis *analysis = walk->analysis;
    const struct sample *sample;
    while (walk->reader.next < analysis->costs.now.samples_read &&
           (sample = walk->sample = sample_reader_next(&walk->reader))) {
        /* A sample's node is two cache misses away, so each is asked for well ahead. */
        size_t row = walk->reader.next - 1;
        if (row + 2 * SAMPLES_AHEAD < LESSER(analysis->costs.now.samples_read, (row / CHUNK_ROWS + 1) * CHUNK_ROWS)) {
            const struct sample *ahead = sample + SAMPLES_AHEAD;
            __builtin_prefetch(&analysis->costs.position.items[ahead[SAMPLES_AHEAD].stack]);
            __builtin_prefetch(&analysis->tree.of_stack.items[analysis->costs.position.items[ahead->stack]]);
        }
        if (!walk->passes[sample->track] || !sample_filter_holds_time(&analysis->query.filter, sample->time))
            continue;
        walk->node = analysis_stack_node(analysis, analysis_stack_of(analysis, sample));
        walk->cost = sample_cost(sample);
        if (walk->node != NONE)
            return true;
    }
    return false;
}

/* A copy of the samples that count. With `all_events`, also of those that would under another event. */
struct samples analysis_samples(const struct analysis *analysis, bool all_events);

/* The cost of each thread that has any, heaviest first. `key_of` is thread_identity, or thread_name_key. */
struct thread_total {
    uint32_t thread; /* its latest row, and so its latest name */
    struct cost cost;
};
typedef ARRAY(struct thread_total) thread_totals;
thread_totals analysis_threads(const struct analysis *analysis, uint64_t (*key_of)(const struct thread *));
/* The same from a cost for each of the trace's rows of threads. */
thread_totals thread_totals_of(const struct trace *trace, const struct cost *costs,
                               uint64_t (*key_of)(const struct thread *));
