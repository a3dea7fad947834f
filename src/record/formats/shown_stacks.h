/* All the stacks of an analysis as an export shows them: the frames that its query leaves, as one tree. The call tree
 * will not do, since it has merged away the lines, the addresses and which calls were inlined; nor will listing each
 * stack with core/query/shown_frames.h, which would filter a shared caller again for every stack below it. */
#pragma once

#include "core/query/analysis.h"

/* A frame, below those that call it. */
struct shown_node {
    uint32_t parent; /* NONE for an outermost one */
    uint32_t key;
    uint32_t frame;
    uint32_t address; /* NONE for [hidden] */
    bool inlined;
};

struct shown_stacks {
    const struct analysis *analysis;
    ARRAY(struct shown_node) frames; /* a parent precedes its children */
    index_array of_position;
};

struct shown_stacks shown_stacks_build(const struct analysis *analysis);
void shown_stacks_free(struct shown_stacks *stacks);

/* The innermost frame of a sample that the analysis counts. */
static inline uint32_t shown_node_of(const struct shown_stacks *stacks, const struct sample *sample) {
    return stacks->of_position
        .items[stacks->analysis->costs.position.items[analysis_stack_of(stacks->analysis, sample)]];
}
