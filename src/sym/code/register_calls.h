/* Finds the calls and jumps through a register that was loaded from the same slot on every path to them. LLVM keeps a
 * GOT entry in a register when it calls that function often. */
#pragma once

#include "sym/code/isa.h"

typedef ARRAY(struct step) step_array;

/* All of the code's steps, in which such a call has the aim AIM_SLOT. */
step_array register_calls_decode(const struct isa *isa, const struct code *code);
