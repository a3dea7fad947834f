/* What a query's transforms do to each frame of a stack, taken from the outermost inwards. */
#pragma once

#include "core/query/query.h"

struct frame_filter {
    uint64_t masks[TRANSFORM_COLLAPSE + 1]; /* the query's transforms of each kind, a bit for each */
    bool no_inlines;
};

static inline struct frame_filter frame_filter_of(const struct query *query) {
    struct frame_filter filter = {.no_inlines = query->no_inlines};
    for (size_t at = 0; at < query->transforms.count; at++)
        filter.masks[query->transforms.items[at].kind] |= (uint64_t)1 << at;
    return filter;
}

enum frame_action {
    FRAME_ACTION_SHOW,
    FRAME_ACTION_HIDE,
    FRAME_ACTION_DROP, /* the whole stack */
};

/* Applies the transforms to a frame in their order, up to the first that removes it. `matches` has a bit for each that
 * matches the frame, and *met gathers those bits along the stack. A frame at which a focus begins is shown even with
 * inlined frames off. */
static inline enum frame_action frame_filter_apply(const struct frame_filter *filter, uint64_t *met, uint64_t matches,
                                                   bool inlined) {
    const uint64_t *masks = filter->masks;
    uint64_t unfocused = masks[TRANSFORM_FOCUS] & ~*met;
    uint64_t removers = (matches & (masks[TRANSFORM_DROP] | masks[TRANSFORM_MERGE])) | (unfocused & ~matches);
    uint64_t first_remover = removers & -removers;
    *met |= matches & (first_remover - 1);
    if (removers)
        return first_remover & masks[TRANSFORM_DROP] ? FRAME_ACTION_DROP : FRAME_ACTION_HIDE;
    return inlined && filter->no_inlines && !unfocused ? FRAME_ACTION_HIDE : FRAME_ACTION_SHOW;
}
