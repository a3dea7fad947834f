/* Names the stubs of procedure linkage tables, which have no symbols, from their relocations. */
#pragma once

#include "sym/elf/symbol_index.h"

/* All zeros is empty. */
struct plt {
    struct symbol_index stubs;
    struct map slots; /* a GOT slot's address to its index in `imports` */
    ARRAY(const char *) imports;
};

/* `symbols` is finished, and names the targets of indirect functions. The names belong to it and to `elf`. */
void plt_read(struct plt *plt, Elf *elf, enum architecture architecture, const struct symbol_index *symbols);
void plt_free(struct plt *plt);
/* The function whose address the loader puts in this slot, or NULL. */
const char *plt_slot_name(const struct plt *plt, uint64_t slot);
