/* A profile: a trace, and the symbols behind its addresses. The halves are apart because, live, a different thread
 * writes each. */
#pragma once

#include "core/symbols.h"
#include "core/trace.h"

struct profile {
    struct trace trace;
    struct symbols symbols;
};

struct cost {
    uint64_t weight; /* the sum of periods, which percentages are of */
    uint64_t samples;
};

static inline void cost_add(struct cost *sum, struct cost more) {
    sum->weight += more.weight;
    sum->samples += more.samples;
}

static inline void cost_subtract(struct cost *sum, struct cost less) {
    sum->weight -= less.weight;
    sum->samples -= less.samples;
}

static inline bool cost_is_zero(struct cost cost) {
    return !cost.weight && !cost.samples;
}

static inline double cost_percent(struct cost part, struct cost whole) {
    return whole.weight ? 100 * ((double)part.weight / (double)whole.weight) : 0;
}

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

/* The earliest and latest sample times. Both are 0 where samples have no times. */
struct time_span {
    uint64_t first, last;
};
struct time_span profile_time_span(const struct profile *profile);
/* The span, made to hold the samples from row `first` on as well. */
struct time_span time_span_widen(struct time_span span, const struct trace *trace, size_t first);
