/* Finds where a piece of code leads, so that the symbolizer can name those places while the binary is at hand. */
#pragma once

#include "core/profile.h"

typedef ARRAY(uint64_t) address_array;

/* Appends the addresses outside the code that its direct calls and jumps lead to, and the slots that its indirect ones
 * read their targets from. An address may come more than once. Any thread may call this. */
void code_find_references(enum architecture architecture, const struct code *code, address_array *references);
