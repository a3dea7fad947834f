/* What the parts that make a sample's stack share. Each adds to decoder->addresses, innermost first. */
#pragma once

#include "record/decode/state.h"

/* Leaves a parsed sample's addresses in decoder->addresses, as tracker_add_sample takes them. */
void perf_decoder_stack(struct perf_decoder *decoder, const struct perf_source *source,
                        const struct perf_sample *sample, struct process *process);

struct chain {
    struct perf_decoder *decoder;
    const struct perf_event_attr *attributes;
    const struct perf_sample *sample;
    struct process *process;
};

/* The entries that follow one context marker, zeros included. The first is where the CPU was. */
struct chain_part {
    uint16_t mode; /* PERF_RECORD_MISC_USER or its kin */
    struct reader entries;
};

/* link_register.c: where calls leave the return address in a register, the kernel cannot tell if it is still there. */

/* Reads the slots after `pc` that need a closer check, and returns how many return addresses they come to. */
size_t chain_first_callers(const struct chain *chain, struct chain_part *part, uint64_t pc, uint64_t callers[2]);

/* branches.c: LBR call stacks. */

/* Adds the call sites, and ADDRESS_TRUNCATED if the oldest are missing. */
void chain_add_call_sites(const struct chain *chain);
