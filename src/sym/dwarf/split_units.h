/* Split DWARF, whose units are in .dwo files or a .dwp package. libdw finds and opens those itself, and would wait on a
 * FIFO, so every place where it may look is tried first. */
#pragma once

#include "sym/dwarf/sections.h"

/* The name of the file that a skeleton unit stands for; NULL for any other unit. */
const char *split_unit_name(Dwarf_Die *unit);
/* Sets *root to the split unit's entry. Returns the file that it is in, for the caller to watch and free; or NULL. */
struct image *split_unit_open(const struct dwarf_file *file, Dwarf_Die *skeleton, Dwarf_Die *root, struct error *error);
