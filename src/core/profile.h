/* A profile: a trace, and the symbols behind its addresses. The halves are apart because, live, a different thread
 * writes each. */
#pragma once

#include "core/symbols.h"
#include "core/trace.h"

struct profile {
    struct trace trace;
    struct symbols symbols;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* The module that a function lies in, or NULL for a built-in one. */
const struct module *profile_function_module(const struct profile *profile, uint32_t function);
/* The event that the file names as its default, else the first that has samples, else 0. */
uint32_t profile_default_event(const struct profile *profile);
/* By its whole name, else by its name without modifiers such as ":u". NONE if there is none. */
uint32_t profile_find_event(const struct profile *profile, const char *name);
/* The unfiltered cost of each event. The caller frees it. */
struct cost *profile_event_costs(const struct profile *profile);

struct time_span profile_time_span(const struct profile *profile);
