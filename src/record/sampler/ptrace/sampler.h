/* Samples by stopping running threads for a moment, where perf events are refused. */
#pragma once

#include "record/sampler/sampler.h"

struct sampler *ptrace_sampler_start(const struct sampling *sampling, struct error *error);
