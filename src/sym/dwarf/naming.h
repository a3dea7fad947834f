/* The name and identity of the function that a debug entry stands for. */
#pragma once

#include "sym/dwarf/entries.h"

/* For a subprogram or an inlined copy of one. `symbol` is the ELF symbol of an out-of-line copy, or NULL: it serves
 * where the compiler left names out. The result's module is not set; its name is NONE if nothing names it. */
struct function naming_describe(struct entries *entries, Dwarf_Die *die, const char *symbol);
