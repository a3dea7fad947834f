/* What a perf event is called, what it measures, and how a record gives that. */
#pragma once

#include "core/base/error.h"
#include "core/trace.h"

#include <linux/perf_event.h>

/* Where a sample's weight comes from. */
enum event_value {
    VALUE_PERIOD,
    VALUE_COUNTER_GROWTH, /* of each counter in the group, since the sample before */
    VALUE_OFF_CPU_TIME,   /* `perf record --off-cpu` wraps a sample of the thread that waited in the raw data */
};

struct event_descriptor {
    const char *name;
    enum unit unit;
    enum event_value value;
};

/* The descriptor points to `name`. */
struct event_descriptor event_describe(const struct perf_event_attr *attributes, const char *name);

/* Sets the type, the config and what the modifiers exclude, from a name such as "cache-misses:u", "r01c2", or one
 * of this CPU's own events, which libpfm4 knows. */
bool event_name_parse(const char *name, struct perf_event_attr *attributes, struct error *error);
/* The usual name, without modifiers. The caller frees it. */
char *event_name_of(const struct perf_event_attr *attributes);
