/* What a query's transforms do to each frame of a stack, taken from the outermost inwards. */
#pragma once

#include "core/query/query.h"

struct judge {
    uint64_t masks[TRANSFORM_COLLAPSE + 1]; /* the query's transforms of each kind, a bit for each */
    bool no_inlines;
};

static inline struct judge judge_of(const struct query *query) {
    struct judge judge = {.no_inlines = query->no_inlines};
    for (size_t at = 0; at < query->transforms.count; at++)
        judge.masks[query->transforms.items[at].kind] |= (uint64_t)1 << at;
    return judge;
}

enum verdict {
    VERDICT_SHOW,
    VERDICT_HIDE,
    VERDICT_DROP, /* the whole stack */
};

/* Passes a frame through the transforms in their order, up to the first that removes it. *met gathers those that have
 * matched so far. A frame at which a focus begins shows even with inlined frames off. */
static inline enum verdict judge_frame(const struct judge *judge, uint64_t *met, uint64_t matches, bool inlined) {
    const uint64_t *masks = judge->masks;
    uint64_t unfocused = masks[TRANSFORM_FOCUS] & ~*met;
    uint64_t removers = (matches & (masks[TRANSFORM_DROP] | masks[TRANSFORM_MERGE])) | (unfocused & ~matches);
    uint64_t first_remover = removers & -removers;
    *met |= matches & (first_remover - 1);
    if (removers)
        return first_remover & masks[TRANSFORM_DROP] ? VERDICT_DROP : VERDICT_HIDE;
    return inlined && judge->no_inlines && !unfocused ? VERDICT_HIDE : VERDICT_SHOW;
}
