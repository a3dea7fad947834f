/* Each sample with its stack, in time order, as text or as lines of JSON. */
#pragma once

#include "core/query/analysis.h"

#include <stdio.h>

/* With `all_events`, the other events' samples pass the same query and are printed too. */
void script_print(const struct analysis *analysis, bool all_events, bool json, FILE *out);
