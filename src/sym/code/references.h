/* Finds where a piece of code leads, so that the symbolizer can name those places while the binary is at hand. */
#pragma once

#include "core/profile.h"

struct reference {
    uint64_t address; /* a step's target */
    uint64_t slot;    /* where the callee's address is read from; 0 for a direct call or jump */
};
typedef ARRAY(struct reference) reference_array;

/* The direct calls and jumps that leave the code, and the indirect ones whose slots are known. An address may come more
 * than once. Any thread may call this. */
reference_array code_find_references(enum architecture architecture, const struct code *code);
