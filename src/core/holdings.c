#include "core/holdings.h"

static uint64_t key_of(uint32_t event, uint64_t time) {
    return time ^ (uint64_t)event << 56;
}

struct endings {
    const struct trace *trace;
    const struct map *ended;
};

static bool has_not_ended(struct sample *sample, const void *context) {
    const struct endings *endings = context;
    uint32_t event = endings->trace->tracks.items[sample->track].event;
    return !endings->trace->events.items[event].is_held || map_get(endings->ended, key_of(event, sample->time)) == NONE;
}

void trace_apply_holdings(struct trace *trace) {
    SCOPED(map_free) struct map ended = {0};
    ARRAY_EACH (holding, trace->holdings) {
        trace->events.items[holding->event].is_held = true;
        if (holding->ends)
            map_put(&ended, key_of(holding->event, holding->sample.time), 0);
        else
            samples_add(&trace->samples, holding->sample);
    }
    ARRAY_FREE(trace->holdings);
    if (!ended.entries.count)
        return;
    samples_rewrite(&trace->samples, has_not_ended, &(struct endings){trace, &ended});
    trace->sample_generation++;
}
