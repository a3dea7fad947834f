#include "core/profile.h"

#include "core/base/text.h"

void profile_init(struct profile *profile) {
    trace_init(&profile->trace);
    symbols_init(&profile->symbols);
}

void profile_free(struct profile *profile) {
    trace_free(&profile->trace);
    symbols_free(&profile->symbols);
}

const struct module *profile_function_module(const struct profile *profile, uint32_t function) {
    uint32_t module = profile->symbols.functions.items[function].module;
    return module == NONE ? NULL : &profile->trace.modules.items[module];
}

uint32_t profile_default_event(const struct profile *profile) {
    const struct trace *trace = &profile->trace;
    const char *named = trace_metadata(trace, METADATA_DEFAULT_EVENT);
    uint32_t event = named ? profile_find_event(profile, named) : NONE;
    if (event != NONE)
        return event;
    for (size_t track = 0; track < trace->tracks.count; track++)
        if (!cost_is_zero(samples_track_cost(&trace->samples, track)))
            event = LESSER(event, trace->tracks.items[track].event);
    return event == NONE ? 0 : event;
}

uint32_t profile_find_event(const struct profile *profile, const char *name) {
    uint32_t near = NONE;
    for (uint32_t event = 0; event < profile->trace.events.count; event++) {
        const char *known = profile->trace.events.items[event].name;
        if (text_equal(known, name))
            return event;
        if (near == NONE && text_starts_with(known, name) && strchr(":/", known[strlen(name)]))
            near = event;
    }
    return near;
}

struct cost *profile_event_costs(const struct profile *profile) {
    const struct trace *trace = &profile->trace;
    struct cost *costs = memory_zeroed(trace->events.count, sizeof *costs);
    for (size_t track = 0; track < trace->tracks.count; track++)
        cost_add(&costs[trace->tracks.items[track].event], samples_track_cost(&trace->samples, track));
    return costs;
}

struct time_span profile_time_span(const struct profile *profile) {
    struct time_span span = profile->trace.samples.span;
    if (span.first && profile->trace.heap_sizes.count) /* a free is no sample */
        span.last = GREATER(span.last, ARRAY_LAST(profile->trace.heap_sizes).time);
    return span;
}
