/* Chooses the sampler that this machine allows, and starts it. */
#pragma once

#include "record/sampler/sampler.h"

/* Adds the events, metadata and notices to the trace. NULL on failure. */
struct sampler *sampler_start(const struct sampling *sampling, struct error *error);
/* The same, to take over from one that has been freed. */
struct sampler *sampler_start_again(const struct sampling *sampling, struct error *error);
/* Makes the options for going on as with --wall, on the processes that the target now has. The caller frees their pids,
 * whether it succeeds or not. */
bool sampler_plan_wall(const struct sampling *sampling, struct record_options *wall, struct error *error);
