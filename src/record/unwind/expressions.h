/* One step by rules that a compact one cannot say, such as those of signal frames, PLT stubs and realigned stacks. It
 * works for any architecture on any host. */
#pragma once

#include "sym/arch/arch.h"

#include <elfutils/libdw.h>

enum step {
    STEP_MADE,
    STEP_AT_END,
    STEP_OUT_OF_COPY,
    STEP_BELOW_COPY, /* the frame address is kept below the stack pointer */
    STEP_FAILED,
};

/* Replaces the registers with the caller's, if it makes the step. `below` stands for a word below the copy; it may be
 * NULL. */
enum step step_by_expressions(Dwarf_Frame *frame, const struct arch *arch, const struct stack_copy *stack,
                              const uint64_t *below, struct registers *registers);
