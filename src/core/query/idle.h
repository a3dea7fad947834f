/* Finds the idle threads of a recording that has waits: those that used next to no CPU, and only waited for work. That
 * is judged over the whole recording, whatever else the filter says. */
#pragma once

#include "core/query/query.h"

/* Replaces filter->idle_threads. Returns how many threads those rows are. */
size_t idle_threads_find(struct sample_filter *filter, const struct trace *trace);
