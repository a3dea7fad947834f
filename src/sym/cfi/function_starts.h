/* Where a binary's functions start, for working out frames from its code: by its symbols, and where those are stripped,
 * by the addresses that its code calls or takes. */
#pragma once

#include "sym/arch/machine_code.h"
#include "sym/elf/image.h"

/* Sorted. */
typedef ARRAY(struct function_start) function_starts;

/* The caller frees the list. */
function_starts function_starts_list(const struct image *image);
/* The last that starts at or before the address, or NULL. */
const struct function_start *function_starts_find(const function_starts *starts, uint64_t address);
