/* The stacks of an analysis as an export shows them: the frames that its query leaves, under names that are distinct.
 * The call tree will not do, since it has merged away the lines, the addresses and which calls were inlined. */
#pragma once

#include "core/query/analysis.h"

struct shown_frame {
    uint32_t parent; /* NONE for an outermost one */
    uint32_t key;
    uint32_t frame;
    uint32_t address; /* NONE for [hidden] */
    bool inlined;
};

struct shown_stacks {
    const struct analysis *analysis;
    ARRAY(struct shown_frame) frames; /* a parent precedes its children */
    index_array of_position;
};

struct shown_stacks shown_stacks_build(const struct analysis *analysis);
void shown_stacks_free(struct shown_stacks *stacks);

/* The innermost frame of a sample that the analysis counts. */
static inline uint32_t shown_frame_of(const struct shown_stacks *stacks, const struct sample *sample) {
    return stacks->of_position.items[stacks->analysis->costs.position.items[sample->stack]];
}

enum shown_origin {
    SHOWN_USER,
    SHOWN_KERNEL,
    SHOWN_JIT,
};
enum shown_origin shown_origin(const struct analysis *analysis, uint32_t key);

/* By key: its label, made printable. Where modules share a label, all but the heaviest have their module added. NULL
 * for a key on no stack. With `origins_differ`, keys of different origins may read the same. */
text_array shown_names(const struct analysis *analysis, bool origins_differ);
