/* Profiles that are large enough to be packed in chunks, and to be queried in parallel parts. */
#include "core/query/timeline.h"
#include "support/sketch.h"
#include "support/support.h"

enum {
    SAMPLES = 8 * CHUNK_ROWS + 999,
    THREADS = 3,
    MANY_CPUS = 16,
};

static struct profile profile;
static size_t pretended_cpus; /* or 0 */

/* The linker sends other files' calls here, so that any machine splits the work as a large one does. */
// NOLINTBEGIN(bugprone-reserved-identifier)
size_t __real_parallel_width(void);
size_t __wrap_parallel_width(void);
size_t __wrap_parallel_width(void) {
    return pretended_cpus ? pretended_cpus : __real_parallel_width();
}
// NOLINTEND(bugprone-reserved-identifier)

/* Many stacks share a path of functions, so the parts of a tree overlap. */
static void add_samples(uint64_t seed, size_t count) {
    struct trace *trace = &profile.trace;
    for (size_t at = 0; at < count; at++) {
        uint32_t stack = NONE;
        for (uint64_t depth = 1 + random_below(&seed, 5); depth--;)
            stack = trace_add_stack(trace, stack,
                                    1 + (uint32_t)random_below(&seed, LESSER(trace->addresses.count - 1, 24)));
        uint32_t thread = trace_add_thread(trace, 1, 100 + (int32_t)random_below(&seed, THREADS), NONE, "worker");
        samples_add(&trace->samples, (struct sample){(trace->samples.count + 1) * 1000, random_below(&seed, 9), stack,
                                                     trace_add_track(trace, (struct track){thread}), 1});
    }
}

static void set_up(void) {
    pretended_cpus = MANY_CPUS;
    profile_init(&profile);
    sketch_random(&profile, 3, 40);
    trace_clear_samples(&profile.trace);
    add_samples(1, SAMPLES);
}

static void tear_down(void) {
    profile_free(&profile);
}

TestSuite(large_profiles, .init = set_up, .fini = tear_down);

static uint64_t mix(uint64_t hash, uint64_t first, uint64_t second) {
    return hash_bytes((uint64_t[]){first, second}, 2 * sizeof first, hash);
}

/* Of all that a view can see, and not of the nodes' numbers or order. */
static uint64_t digest(const struct analysis *analysis) {
    const struct call_tree *tree = &analysis->tree;
    OWNED uint64_t *paths = memory_zeroed(tree->nodes.count, sizeof *paths);
    uint64_t sum = mix(0, analysis_total(analysis).weight, analysis_total(analysis).samples);
    for (size_t id = 1; id < tree->nodes.count; id++) {
        const struct call_node *node = &tree->nodes.items[id];
        if (node->parent >= id)
            cr_assert_fail("node %zu comes before its parent", id);
        paths[id] = mix(paths[node->parent], node->key, 0);
    }
    for (struct call_walk walk = {0}; call_walk_next(tree, &walk);) {
        const struct call_node *node = &tree->nodes.items[walk.node];
        sum += mix(mix(mix(paths[walk.node], node->self.weight, node->total.weight), node->total.samples, node->entry),
                   node->frames, node->outermost);
    }
    for (size_t key = 0; key < tree->totals.count; key++) {
        const struct key_total *total = &tree->totals.items[key];
        sum += mix(mix(key, total->self.weight, total->total.weight), total->frames, total->heaviest_weight);
        for (uint32_t node = total->first_node; node != NONE; node = tree->nodes.items[node].next_of_key)
            sum += cost_is_zero(tree->nodes.items[node].total) ? 0 : mix(paths[node], key, 1);
        if (total->heaviest_node != NONE)
            cr_assert_eq(tree->nodes.items[total->heaviest_node].total.weight, total->heaviest_weight);
    }
    ARRAY_EACH (stack, tree->of_stack)
        sum = mix(sum, stack->reached == NONE ? 1 : paths[stack->reached],
                  stack->charged == NONE ? 1 : paths[stack->charged]);
    return sum;
}

static uint64_t digest_on_one_cpu(const struct query *query) {
    pretended_cpus = 1;
    SCOPED(analysis_free) struct analysis alone;
    analysis_init(&alone, &profile);
    analysis_update(&alone, query);
    pretended_cpus = MANY_CPUS;
    return digest(&alone);
}

static struct query query_with(enum transform_kind kind) {
    struct query query = {0};
    struct error error;
    uint32_t function = profile.symbols.frames.items[symbols_frame_of(&profile.symbols, 1)].function;
    cr_assert(query_add_transform(&query, kind, SELECT_FUNCTION, function, NULL, &error));
    return query;
}

Test(large_profiles, a_tree_is_the_same_on_many_cpus_as_on_one_and_its_totals_the_same_without_it) {
    SCOPED(analysis_free) struct analysis analysis;
    SCOPED(analysis_free) struct analysis bare;
    analysis_init(&analysis, &profile);
    analysis_init(&bare, &profile);
    bare.needs_no_nodes = true;
    for (enum transform_kind kind = TRANSFORM_KEEP; kind <= TRANSFORM_COLLAPSE; kind++) {
        SCOPED(query_free) struct query query = query_with(kind);
        query.no_inlines = kind == TRANSFORM_DROP;
        analysis_update(&analysis, &query);
        cr_assert_eq(digest(&analysis), digest_on_one_cpu(&query), "transform %d", kind);
        analysis_update(&bare, &query);
        for (size_t key = 0; key < bare.tree.totals.count; key++) {
            const struct key_total *total = &analysis.tree.totals.items[key];
            struct cost outermost = {0};
            for (uint32_t node = total->first_node; node != NONE; node = analysis.tree.nodes.items[node].next_of_key)
                if (analysis.tree.nodes.items[node].outermost)
                    cost_add(&outermost, analysis.tree.nodes.items[node].total);
            cr_assert(outermost.weight == total->total.weight && outermost.samples == total->total.samples);
            cr_assert(memcmp(total, &bare.tree.totals.items[key], offsetof(struct key_total, first_node)) == 0);
        }
    }
}

static bool count_down(void *left, const char *doing, uint64_t done, uint64_t total) {
    cr_assert(*doing && done <= total);
    return (*(int *)left)-- > 0;
}

Test(large_profiles, filters_that_use_the_chunks_sums_agree_with_the_samples) {
    SCOPED(analysis_free) struct analysis analysis;
    SCOPED(timeline_free) struct timeline timeline;
    analysis_init(&analysis, &profile);
    timeline_init(&timeline, &profile);
    for (uint64_t turn = 0, seed = 5; turn < 6; turn++) {
        SCOPED(query_free) struct query query = query_with(turn % 2 ? TRANSFORM_DROP : TRANSFORM_MERGE);
        query.filter.from = 1000 * random_below(&seed, SAMPLES / 3);
        query.filter.until = turn % 3 ? 1000 * (SAMPLES - random_below(&seed, SAMPLES / 3)) : 0;
        ARRAY_PUSH(query.filter.tids, 100 + turn % THREADS);
        analysis_update(&analysis, &query);
        for (int allowed = 0, left = 0;
             !timeline_update(&timeline, &query, &analysis, (struct progress){count_down, &left});)
            left = ++allowed;
        uint64_t plain = 0;
        uint32_t thread = 0;
        SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(&analysis);
        while (sample_walk_next(&walk)) {
            plain += walk.cost.weight;
            thread = profile.trace.tracks.items[walk.sample->track].thread;
        }
        thread_totals threads = analysis_threads(&analysis, thread_identity);
        cr_assert(plain && plain == analysis_total(&analysis).weight);
        cr_assert(threads.count == 1 && threads.items[0].cost.weight == plain);
        ARRAY_FREE(threads);
        uint32_t lane = timeline.lane_of_thread.items[thread];
        OWNED struct cost *lanes = timeline_lane_costs(&timeline, &query.filter, NULL);
        cr_assert_eq(lanes[lane].weight, plain);
        double binned = 0;
        ARRAY_EACH (bin, timeline.lanes.items[lane].bins)
            binned += *bin;
        cr_assert_eq((uint64_t)binned, timeline.lanes.items[lane].cost.weight);
    }
}

Test(large_profiles, a_query_cancelled_at_any_point_of_a_growing_profile_can_be_made_again) {
    SCOPED(analysis_free) struct analysis analysis;
    analysis_init(&analysis, &profile);
    struct query query = {0};
    int cancelled = 0;
    for (bool finished = false; !finished; cancelled += !finished) {
        int left = cancelled;
        analysis.progress = (struct progress){count_down, &left};
        add_samples(7 + (uint64_t)cancelled, CHUNK_ROWS / 3);
        query.templates = cancelled % 2 ? TEMPLATES_MERGE : TEMPLATES_FULL;
        finished = analysis_update(&analysis, &query);
        analysis.progress = (struct progress){0};
        cr_assert(analysis_update(&analysis, &query));
        cr_assert_eq(digest(&analysis), digest_on_one_cpu(&query));
    }
    cr_assert_geq(cancelled, 2);
}
