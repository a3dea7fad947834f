/* One step by rules with DWARF expressions, where libunwind cannot take it: for another architecture than the host's,
 * from .debug_frame, or with a word that lies below the copy. */
#pragma once

#include "record/unwind/stack_memory.h"
#include "sym/arch/arch.h"

#include <elfutils/libdw.h>

enum step {
    STEP_MADE,
    STEP_AT_END,
    STEP_OUT_OF_COPY,
    STEP_BELOW_COPY, /* the CFA is kept below the stack pointer */
    STEP_FAILED,
};

/* Replaces the registers with the caller's, if it makes the step. `below` stands for a word below the copy; it may be
 * NULL. */
enum step step_by_expressions(Dwarf_Frame *frame, const struct arch *arch, struct stack_memory *stack,
                              const uint64_t *below, struct registers *registers);
