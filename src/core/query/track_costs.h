/* The cost of each track under a sample filter, taken from the chunks' sums wherever those serve. */
#pragma once

#include "core/query/query.h"
#include "core/trace.h"

/* `stacks` is NULL, or marks the stacks to take. The caller frees the result. */
struct cost *track_costs(const struct trace *trace, const struct sample_filter *filter, const bool *stacks);
