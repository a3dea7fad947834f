/* Inline chains and lines by address, from Go's function table. One thread at a time uses it. */
#pragma once

#include "core/symbols.h"
#include "sym/dwarf/ranges.h"
#include "sym/go/pclntab.h"

/* Set the first three, and zero the rest. */
struct go_frames {
    const struct go_table *table;
    struct symbols *symbols;
    uint32_t module;

    uint64_t decoded; /* the start of the function whose values these are */
    range_array files, lines, calls;
};

/* It may still be used. */
void go_frames_free(struct go_frames *frames);
/* The innermost frame at an address in the function. Lowers *until to where the answer may change. */
uint32_t go_frames_at(struct go_frames *frames, const struct go_function *function, uint64_t address, uint64_t *until);
