/* Samples through the kernel's perf events. */
#pragma once

#include "record/sampler/sampler.h"

struct sampler *perf_sampler_start(const struct sampling *sampling, struct error *error);
