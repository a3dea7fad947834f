#include "core/coarsen.h"
#include "support/sketch.h"
#include "support/support.h"

static struct cost cost_of(const struct profile *profile, const char *name, struct query query) {
    SCOPED(analysis_free) struct analysis analysis;
    analysis_init(&analysis, profile);
    analysis_update(&analysis, &query);
    return analysis.tree.totals.items[sketch_function(profile, name)].self;
}

Test(coarsen, rows_stay_bounded_and_totals_exact) {
    enum {
        SAMPLES = 200000,
        MOST_ROWS = 2000
    };
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    sketch_sample(&profile, "main;early", 0, 1);
    sketch_sample(&profile, "main;late", 0, 2);
    struct sample kinds[] = {profile.trace.samples.tail.items[0], profile.trace.samples.tail.items[1]};
    trace_clear_samples(&profile.trace);
    struct cost truth[2] = {0};
    uint64_t seed = 1;
    for (uint64_t time = 1; time <= SAMPLES; time++) {
        int kind = time > SAMPLES / 2;
        struct sample sample = {time, 1 + random_below(&seed, 1000), kinds[kind].stack, kinds[kind].track, 1};
        cost_add(&truth[kind], (struct cost){sample.weight, 1});
        samples_add(&profile.trace.samples, sample);
        trace_coarsen(&profile.trace, MOST_ROWS);
        if (profile.trace.samples.count > MOST_ROWS)
            cr_assert_fail("%zu rows", profile.trace.samples.count);
    }
    struct cost early = cost_of(&profile, "early", (struct query){0});
    struct cost late = cost_of(&profile, "late", (struct query){0});
    cr_assert(memcmp(&early, &truth[0], sizeof early) == 0 && memcmp(&late, &truth[1], sizeof late) == 0);
    cr_assert(cost_of(&profile, "late", (struct query){.filter.from = SAMPLES - 399}).samples == 400,
              "new times are exact");
    uint64_t quarter = cost_of(&profile, "early", (struct query){.filter.until = SAMPLES / 4}).samples;
    cr_assert(quarter > SAMPLES * 0.24 && quarter < SAMPLES * 0.26, "old ones are near");
    cr_assert(profile.trace.notices.count == 1);
}

static void add_sample_by(struct trace *trace, int32_t pid, int32_t tid, uint32_t space, const char *name,
                          uint64_t weight) {
    uint32_t track = trace_add_track(trace, (struct track){trace_add_thread(trace, pid, tid, space, name)});
    trace_add_load_bias(trace, (struct load_bias){space, 1, 0, 0x1000 * space});
    samples_add(&trace->samples, (struct sample){trace->samples.count + 1, weight, 0, track, 1});
}

static uint64_t weight_of_tid(const struct profile *profile, uint32_t tid) {
    return cost_of(profile, "main", (struct query){.filter.tids = {&tid, 1}}).weight;
}

static uint64_t weight_of_name(const struct profile *profile, const char *name) {
    OWNED char *copy = text_copy(name);
    return cost_of(profile, "main", (struct query){.filter.thread_names = {&copy, 1}}).weight;
}

Test(coarsen, ended_threads_merge_by_name_and_those_that_matter_keep_their_ids) {
    enum {
        ROUNDS = 100,
        BRIEF_THREADS = 50,
        MOST_ROWS = 160,
        LIVING = 1,
        HEAVY = 2,
        CHOSEN = 3
    };
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    struct trace *trace = &profile.trace;
    sketch_sample(&profile, "main", 1000000, HEAVY);
    add_sample_by(trace, 1, CHOSEN, 0, "worker", 1);
    const struct sample_filter chosen = {.tids = {&(uint32_t){CHOSEN}, 1}};
    int32_t tid = 10;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        struct thread_extent retired = {trace->threads.count, trace->tracks.count, trace->load_biases.count};
        add_sample_by(trace, 1, LIVING, round, "server", 1);
        for (int brief = 0; brief < BRIEF_THREADS; brief++, tid += 2) {
            OWNED char *own_name = text_format("job %d", tid);
            add_sample_by(trace, 1, tid, round, "worker", 1000);
            add_sample_by(trace, tid + 1, tid + 1, 1000 + tid, own_name, 500);
        }
        trace_coarsen_threads(trace, retired, &chosen, MOST_ROWS);
        cr_assert_leq(trace->threads.count, 3 * MOST_ROWS);
        cr_assert_leq(trace->tracks.count + trace->load_biases.count, 5 * MOST_ROWS);
    }
    uint64_t briefs = ROUNDS * BRIEF_THREADS;
    cr_assert_eq(cost_of(&profile, "main", (struct query){0}).weight, 1000000 + 1 + ROUNDS + briefs * 1500);
    cr_assert_eq(weight_of_tid(&profile, LIVING), ROUNDS);
    cr_assert_eq(weight_of_tid(&profile, HEAVY), 1000000);
    cr_assert_eq(weight_of_tid(&profile, CHOSEN), 1);
    cr_assert_eq(weight_of_name(&profile, "worker"), 1 + briefs * 1000);
    cr_assert_gt(weight_of_name(&profile, "[other threads]"), 0);
    cr_assert_eq(cost_of(&profile, "main", (struct query){.filter.pids = {&(uint32_t){1}, 1}}).weight,
                 1000000 + 1 + ROUNDS + briefs * 1000);

    uint64_t recorded;
    uint32_t address = trace->stacks.items[0].address;
    cr_assert(trace_recorded_address(trace, trace_add_thread(trace, 1, LIVING, ROUNDS, "server"), address, &recorded));
    cr_assert_eq(recorded, trace->addresses.items[address].value + 0x1000 * ROUNDS);
    cr_assert_not(trace_recorded_address(trace, 0, address, &recorded), "an old address is unknown, and not wrong");
}
