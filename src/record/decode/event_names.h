/* perf's names for the generic hardware, cache and software events. */
#pragma once

#include "core/base/error.h"
#include "core/trace.h"

#include <linux/perf_event.h>

/* Sets the type, the config and what the modifiers exclude, from a name such as "cache-misses:u" or "r01c2". */
bool event_name_parse(const char *name, struct perf_event_attr *attributes, struct error *error);
/* The usual name, without modifiers. The caller frees it. */
char *event_name_of(const struct perf_event_attr *attributes);
enum unit event_unit_of(const struct perf_event_attr *attributes);
