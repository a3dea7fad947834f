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
    struct sample kinds[] = {profile.trace.samples.items[0], profile.trace.samples.items[1]};
    trace_clear_samples(&profile.trace);
    struct cost truth[2] = {0};
    uint64_t seed = 1;
    for (uint64_t time = 1; time <= SAMPLES; time++) {
        int kind = time > SAMPLES / 2;
        struct sample sample = {time, 1 + random_below(&seed, 1000), kinds[kind].stack, kinds[kind].track};
        cost_add(&truth[kind], (struct cost){sample.weight, 1});
        trace_add_sample(&profile.trace, sample, 1);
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
