/* What the parts that make a sample's stack share. Each adds to decoder->addresses, innermost first. */
#pragma once

#include "record/perf/decoder.h"

struct chain {
    struct perf_decoder *decoder;
    const struct perf_event_attr *attributes;
    const struct perf_sample *sample;
    struct process *process;
};

/* The entries that follow one context marker, zeros included. The first is where the processor was. */
struct chain_part {
    uint16_t mode; /* PERF_RECORD_MISC_USER or its kin */
    struct reader entries;
};

/* link_register.c: where calls leave the return address in a register, the kernel cannot tell if it is still there. */

/* Reads the slots after `pc` that need judging, and returns how many return addresses they come to. */
size_t chain_first_callers(const struct chain *chain, struct chain_part *part, uint64_t pc, uint64_t callers[2]);

/* branches.c: LBR call stacks. */

/* Adds the call sites, and ADDRESS_TRUNCATED if the oldest are missing. */
void chain_add_call_sites(const struct chain *chain);
