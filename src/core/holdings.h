/* Samples that count only while what they stand for is held, as a block of the heap is. A recorder announces each
 * beginning and end; whoever owns the whole profile applies them, and then has ordinary samples. */
#pragma once

#include "core/trace.h"

/* Adds a sample for each holding that has begun, removes those that have ended, and empties `holdings`. */
void trace_apply_holdings(struct trace *trace);
