/* Samples a command's allocations, through a library that it preloads. */
#pragma once

#include "record/sampler/sampler.h"

struct sampler *heap_sampler_start(const struct sampling *sampling, struct error *error);
