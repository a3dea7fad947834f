/* What self_sampler.c writes. */
#pragma once

#include <stdint.h>

enum {
    SELF_SAMPLES = 200,
    SELF_CHAIN_WORDS = 12,
};

struct self_sample {
    uint64_t registers[33];
    uint64_t chain[SELF_CHAIN_WORDS]; /* with zeros after its end */
    uint64_t stack_start, stack_size;
    uint64_t stack[4096];
};
