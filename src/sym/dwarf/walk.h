/* A depth-first walk over debug entries, which reads each byte once. dwarf_siblingof decodes an entry's abbreviation
 * anew at each step, and a subtree once for every level above it. Attributes are still libdw's to read. */
#pragma once

#include "core/base/intern.h"
#include "core/base/reader.h"

#include <elfutils/libdw.h>

/* What the walks of one unit have learnt of its abbreviations. All zeros is nothing yet. */
struct abbreviations {
    struct reader unit; /* from its header on */
    uint8_t address_bytes, offset_bytes, reference_bytes;
    struct intern of_code;
    ARRAY(struct abbreviation) each;
    ARRAY(struct abbreviation_step) steps;
};

void abbreviations_free(struct abbreviations *abbreviations);

struct walk {
    /* The entry that it is at. */
    Dwarf_Die die;
    int tag;
    bool has_code;  /* DW_AT_low_pc or DW_AT_ranges */
    uint32_t depth; /* 1 for a child of the entry where it began */

    bool enters; /* the caller sets it to have this entry's children next */

    struct abbreviations *abbreviations;
    struct reader bytes;
    bool has_children;
    uint64_t sibling;
};

/* It is at `parent`, and enters that. */
struct walk walk_begin(Dwarf_Die *parent, struct abbreviations *abbreviations);
/* False after the last entry within the parent, or at damage. */
bool walk_next(struct walk *walk);

/* The entry of a unit that starts at these bytes, as a walk has given them. */
static inline Dwarf_Die entry_at(Dwarf_CU *unit, const void *bytes) {
    return (Dwarf_Die){.addr = (void *)(uintptr_t)bytes, .cu = unit}; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t entry_distance(const Dwarf_Die *from, const Dwarf_Die *to) {
    return (uintptr_t)to->addr - (uintptr_t)from->addr;
}
