#include "core/holdings.h"

static uint64_t key_of(uint32_t event, uint64_t time) {
    return time ^ (uint64_t)event << 56;
}

static bool has_not_ended(const struct trace *trace, const struct sample *sample, const void *ended) {
    uint32_t event = trace->tracks.items[sample->track].event;
    return !trace->events.items[event].is_held || map_get(ended, key_of(event, sample->time)) == NONE;
}

void trace_apply_holdings(struct trace *trace) {
    SCOPED(map_free) struct map ended = {0};
    ARRAY_EACH (holding, trace->holdings) {
        trace->events.items[holding->event].is_held = true;
        if (holding->ends)
            map_put(&ended, key_of(holding->event, holding->sample.time), 0);
        else
            trace_add_sample(trace, holding->sample, 1);
    }
    ARRAY_FREE(trace->holdings);
    if (ended.entries.count)
        trace_keep_samples(trace, has_not_ended, &ended);
}
