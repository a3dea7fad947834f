/* The weights of samples taken by the wall clock, on made-up schedules whose true costs are known. */
#include "record/sampler/proc/cpu_attribution.h"
#include "support/support.h"

enum {
    STEP = 250000, /* nanoseconds */
};

/* `cycle` has a letter for each step: a or b for running in that function, q for queued in b, and . for asleep. */
static void assert_true_shares(const char *cycle) {
    struct schedstat schedstat = {0};
    struct cpu_attribution attribution = cpu_attribution_start(&schedstat, 0, false);
    double truth[2] = {0};
    double sampled[2] = {0};
    uint64_t seed = 1;
    for (uint64_t step = 1, due = 16; step < 400000; step++) {
        char doing = cycle[step % strlen(cycle)];
        if (doing == 'q') {
            schedstat.queued += STEP;
        } else if (doing != '.') {
            schedstat.cpu += STEP;
            truth[doing != 'a'] += STEP;
        }
        if (step == due && doing != '.')
            sampled[doing != 'a'] += (double)cpu_attribution_take(&attribution, &schedstat, step * STEP, 16 * STEP);
        if (step == due)
            due += 12 + random_below(&seed, 9);
    }
    double all = truth[0] + truth[1];
    cr_assert_float_eq((sampled[0] + sampled[1]) / all, 1, 0.01);
    cr_assert_float_eq(sampled[0] / all, truth[0] / all, 0.03, "%f, not %f", sampled[0] / all, truth[0] / all);
}

Test(attribution, short_bursts_keep_their_share_beside_a_long_one) {
    assert_true_shares("a...a...a...a...a...a...a...a...a...a...bbbbbbbbbb............");
}

Test(attribution, time_in_the_queue_weighs_nothing) {
    char cycle[1001] = "";
    for (int step = 0; step < 1000; step++)
        cycle[step] = (char)(step < 400 ? 'a' : "bqq"[step % 3]);
    assert_true_shares(cycle);
}

Test(attribution, a_thread_shorter_than_the_gap_stands_for_those_that_were_missed) {
    struct cpu_attribution attribution = cpu_attribution_start(&(struct schedstat){0}, 0, true);
    cr_assert_eq(cpu_attribution_take(&attribution, &(struct schedstat){100, 100, 1}, 50, 4000), 2000);
}

Test(attribution, a_look_that_was_held_up_adds_no_time) {
    for (int late = 0; late < 20; late++) {
        struct schedstat schedstat = {0};
        struct cpu_attribution attribution = cpu_attribution_start(&schedstat, 0, false);
        uint64_t sampled = 0;
        for (int look = 0; look < 40; look++) {
            schedstat.cpu += look == late ? 400 * STEP : 12 * STEP;
            sampled += cpu_attribution_take(&attribution, &schedstat, 4 * schedstat.cpu, 16 * STEP);
        }
        cr_assert_float_eq((double)sampled / (double)schedstat.cpu, 1, 0.1, "%d", late);
    }
}
