/* Counts why stacks were cut short, and keeps the commonest cause in the trace's metadata. */
#pragma once

#include "record/unwind/unwinder.h"

struct truncation {
    const char *cause; /* a constant that goes on from "Most ", with its remedy; NULL if the stack is whole */
    uint32_t module;   /* where it ended, if that is part of the cause; else NONE */
};

/* All zeros is a fresh one. */
struct truncations {
    ARRAY(struct truncation_count {
        struct truncation truncation;
        uint64_t count;
    }) counts;
    size_t told;
};

/* For the walk that has just ended. `beyond_copy` is the cause if the stack went on beyond the memory at hand. */
struct truncation truncation_of_walk(const struct unwinder *unwinder, enum unwind_end end, const char *beyond_copy);
void truncations_add(struct truncations *truncations, struct trace *trace, struct truncation truncation);
void truncations_free(struct truncations *truncations);

#define NO_USER_STACK "had no user stack to read, as in exec and exit"
#define BEYOND_CHOSEN_COPY "are deeper than the copy that --call-graph asked for. Leave its size out"
