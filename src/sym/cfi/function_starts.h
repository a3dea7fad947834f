/* Where a binary's functions start, for working out frames from its code: by its symbols or its debug file's, and where
 * those are stripped, by the addresses that its code calls or takes. */
#pragma once

#include "sym/arch/machine_code.h"
#include "sym/elf/image.h"

struct function_starts;

/* `named` has the symbols: it is the image or its debug file. Both must outlive the list. */
struct function_starts *function_starts_list(const struct image *image, const struct image *named);
void function_starts_free(struct function_starts *starts);
/* The last that starts at or before the address, or NULL. */
const struct function_start *function_starts_find(struct function_starts *starts, uint64_t address);
