/* The stubs of procedure linkage tables, which have no symbols and often no CFI. */
#pragma once

#include "sym/cfi/unwind_rule.h"
#include "sym/elf/symbol_index.h"

/* All zeros is empty. */
struct plt {
    struct symbol_index stubs;
    struct map slots; /* a GOT slot's address to its index in `imports` */
    ARRAY(const char *) imports;
};

/* `symbols` is finished, and names the targets of indirect functions. The names belong to it and to `elf`. */
void plt_read(struct plt *plt, const struct image *image, Elf *elf, const struct symbol_index *symbols);
void plt_free(struct plt *plt);
/* The function whose address the loader puts in this slot, or NULL. */
const char *plt_slot_name(const struct plt *plt, uint64_t slot);

/* The unwind rule at an address, if that is in a stub. */
bool plt_unwind_rule(const struct image *image, const struct address *address, struct unwind_rule *rule);
