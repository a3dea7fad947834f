/* Finds where a piece of code leads, so that the symbolizer can name those places while the binary is at hand. */
#pragma once

#include "core/profile.h"

struct reference {
    uint64_t address;
    bool is_slot; /* it holds the callee's address */
};
typedef ARRAY(struct reference) reference_array;

/* The addresses outside the code that its direct calls and jumps lead to, and the slots that its indirect ones may have
 * their targets from. An address may come more than once. Any thread may call this. */
reference_array code_find_references(enum architecture architecture, const struct code *code);
