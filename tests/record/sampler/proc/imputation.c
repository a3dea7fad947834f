/* How unseen waiting time is shared, on made-up waits. */
#include "record/sampler/proc/imputation.h"
#include "core/base/clock.h"
#include "support/support.h"

enum {
    UNATTRIBUTED = 3,
};

static void tally(void *context, const struct wait_site *site, const struct wait_span *span) {
    uint64_t *by_stack = context;
    by_stack[site->stack == NONE ? UNATTRIBUTED : site->stack] += span->of[STATE_BLOCKED] + span->of[STATE_RUNNABLE];
}

static void add(struct imputation *imputation, uint32_t seen_at_stack, uint64_t length, uint64_t end) {
    struct wait_site site = wait_site_at(seen_at_stack);
    if (seen_at_stack == NONE)
        imputation_add_unseen(imputation, stratum_of(length, 0), (struct wait_span){end, {[STATE_BLOCKED] = length}});
    else
        imputation_add_seen(imputation, stratum_of(length, 0), &site, 1, end);
}

Test(imputation, gives_unseen_waits_to_seen_ones_of_their_length) {
    SCOPED(imputation_free) struct imputation imputation = {0};
    uint64_t by_stack[4] = {0};
    for (uint64_t turn = 0; turn < 100; turn++) {
        add(&imputation, NONE, MILLISECOND / 10, turn * MILLISECOND);
        add(&imputation, 2, 3 * MILLISECOND, turn * MILLISECOND);
        if (turn % 25 == 0)
            add(&imputation, turn != 0, MILLISECOND / 10, turn * MILLISECOND);
    }
    add(&imputation, NONE, 300 * MILLISECOND, SECOND);
    imputation_share(&imputation, SECOND, true, tally, by_stack);
    cr_assert_float_eq((double)by_stack[0], 2.5e6, 10);
    cr_assert_eq(by_stack[0] + by_stack[1], 10 * MILLISECOND);
    cr_assert_eq(by_stack[2], 0);
    cr_assert_eq(by_stack[UNATTRIBUTED], 300 * MILLISECOND);
}

Test(imputation, waits_for_a_sighting_and_forgets_old_ones) {
    SCOPED(imputation_free) struct imputation imputation = {0};
    uint64_t by_stack[4] = {0};
    add(&imputation, NONE, MILLISECOND, SECOND);
    imputation_share(&imputation, SECOND + 200 * MILLISECOND, false, tally, by_stack);
    add(&imputation, 1, MILLISECOND, SECOND + 250 * MILLISECOND);
    imputation_share(&imputation, SECOND + 350 * MILLISECOND, false, tally, by_stack);
    cr_assert(by_stack[1] == MILLISECOND && !by_stack[UNATTRIBUTED]);
    add(&imputation, NONE, MILLISECOND, 60 * SECOND);
    imputation_share(&imputation, 61 * SECOND, false, tally, by_stack);
    cr_assert(by_stack[1] == MILLISECOND && by_stack[UNATTRIBUTED] == MILLISECOND);
}
