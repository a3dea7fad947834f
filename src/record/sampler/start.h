/* Chooses the sampler that this machine allows, and starts it. */
#pragma once

#include "record/sampler/sampler.h"

/* Adds the events, metadata and notices to the trace. NULL on failure. */
struct sampler *sampler_start(const struct sampling *sampling, struct error *error);
