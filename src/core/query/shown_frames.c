#include "core/query/shown_frames.h"

#include "core/query/frame_filter.h"

void shown_frames_list(const struct analysis *analysis, uint32_t stack, shown_frames *frames) {
    const struct trace *trace = &analysis->profile->trace;
    const struct symbols *symbols = &analysis->profile->symbols;
    const struct keys *keys = &analysis->tree.keys;
    frames->count = 0;
    for (; stack != NONE; stack = trace->stacks.items[stack].parent) {
        uint32_t address = trace->stacks.items[stack].address;
        for (uint32_t frame = symbols_frame_of(symbols, address); frame != NONE;
             frame = symbols->frames.items[frame].caller)
            ARRAY_PUSH(*frames, {address, frame});
    }
    ARRAY_REVERSE(*frames);
    struct frame_filter filter = frame_filter_of(&analysis->query);
    uint64_t met = 0;
    size_t kept = 0;
    ARRAY_EACH (shown, *frames) {
        const struct frame *frame = &symbols->frames.items[shown->frame];
        uint64_t matches = keys->matches.items[frame->function];
        if (frame_filter_apply(&filter, &met, matches, frame->caller != NONE) != FRAME_ACTION_SHOW)
            continue;
        for (size_t at = 0; (matches & filter.masks[TRANSFORM_COLLAPSE]) && at < kept; at++)
            if (keys->of_frame.items[frames->items[at].frame] == keys->of_frame.items[shown->frame])
                kept = at;
        frames->items[kept++] = *shown;
    }
    frames->count = kept;
    ARRAY_REVERSE(*frames);
}
