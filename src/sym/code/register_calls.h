/* Finds the calls and jumps through a register that was loaded from the same slot on every path to them. LLVM keeps a
 * GOT entry in a register when it calls that function often. */
#pragma once

#include "sym/code/isa.h"

struct register_call {
    uint64_t address, slot;
};
typedef ARRAY(struct register_call) register_calls;

/* The ISA must have `register_use`. */
register_calls register_calls_find(const struct isa *isa, const struct code *code);
