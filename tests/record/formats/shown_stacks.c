/* Exports and `script` find a query's frames in two ways, which must agree. */
#include "record/formats/shown_stacks.h"
#include "core/query/shown_frames.h"
#include "record/formats/exchange.h"

#include <criterion/criterion.h>

static void expect_same_keys(const struct shown_stacks *stacks, const struct sample *sample, uint64_t seed) {
    const struct shown_node *nodes = stacks->frames.items;
    shown_frames frames = {0};
    shown_frames_list(stacks->analysis, sample->stack, &frames);
    uint32_t node = shown_node_of(stacks, sample);
    ARRAY_EACH (shown, frames) {
        if (node == NONE || nodes[node].key != stacks->analysis->tree.keys.of_frame.items[shown->frame])
            cr_assert_fail("seed %lu", seed);
        node = nodes[node].parent;
    }
    if (frames.count ? node != NONE : nodes[node].key != FUNCTION_HIDDEN)
        cr_assert_fail("seed %lu", seed);
    ARRAY_FREE(frames);
}

Test(shown_stacks, are_the_frames_that_script_lists) {
    size_t compared = 0;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        const struct analysis *analysis = &exchange_random(seed)->analysis;
        SCOPED(shown_stacks_free) struct shown_stacks stacks = shown_stacks_build(analysis);
        SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
        for (; sample_walk_next(&walk); compared++)
            expect_same_keys(&stacks, walk.sample, seed);
    }
    cr_assert(compared > 300);
}
