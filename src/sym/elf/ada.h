/* Tells GNAT's symbols, such as shop__grind, from C names of the same form, by what else their binary holds. */
#pragma once

#include "sym/elf/symbol_index.h"

/* Set `files`, of which any may be NULL, and zero the rest. */
struct ada_units {
    Elf *files[2];
    bool listed;
    struct map roots; /* by the hash of a unit's name up to its first dot */
};

void ada_units_free(struct ada_units *units);
/* `file` is the symbol's source file, or NULL. */
bool ada_units_hold(struct ada_units *units, const char *symbol, const char *file);
