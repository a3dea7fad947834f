/* The addresses that a binary's data holds once it is loaded. Some linkers write them into the data, and others, such
 * as lld, only into the relocations. */
#pragma once

#include "sym/elf/image.h"

struct relocated_pointer {
    uint64_t slot, value;
};

/* Set `image`, and zero the rest. */
struct pointers {
    const struct image *image;
    bool listed, found_got;
    ARRAY(struct relocated_pointer) relocated;
    ARRAY(struct segment) got;
};

void pointers_free(struct pointers *pointers);
/* The pointer at `slot`, as objdump counts addresses. 0 if the file does not say. */
uint64_t pointers_read(struct pointers *pointers, uint64_t slot);
/* Whether a slot is in the global offset table, which only the loader writes. */
bool pointers_is_in_got(struct pointers *pointers, uint64_t slot);
