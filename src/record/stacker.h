/* Interns samples' stacks on a second processor while the first goes on reading. That is half the work of reading
 * frame-pointer samples, and mostly waiting for memory. */
#pragma once

#include "core/trace.h"

struct stacker;

struct stacker *stacker_create(void);
/* `addresses` is innermost first. The sample's own `stack` is not looked at. */
void stacker_add(struct stacker *stacker, struct sample sample, const index_array *addresses);
/* Moves all stacks and samples into a trace that has none, and frees the stacker. */
void stacker_finish(struct stacker *stacker, struct trace *trace);
