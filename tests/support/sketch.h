/* Profiles written out by hand, for tests of what reads them. */
#pragma once

#include "core/query/analysis.h"

/* Adds a sample of the event "cpu-clock". `stack` is outermost first: ';' parts physical frames, and '>' leads to a
 * function inlined into the one before, as in "main;sort>compare". A name may end in ":LINE", for a line of
 * /src/sketch.cpp. "[truncated]" may come first. Times count up by a millisecond, and thread N is named "threadN". */
void sketch_sample(struct profile *profile, const char *stack, uint64_t weight, int32_t tid);
/* A profile of `count` random samples, with recursion, inlining, templates, truncation and three threads. */
void sketch_random(struct profile *profile, uint64_t seed, size_t count);
/* Asserts that there is a function of this name. */
uint32_t sketch_function(const struct profile *profile, const char *name);
