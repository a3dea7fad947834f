/* Which unit, function and inlined calls hold an address. Each level is indexed when it is first asked of. */
#pragma once

#include "sym/dwarf/entries.h"
#include "sym/dwarf/ranges.h"

/* An out-of-line function, or an inlined copy within one. */
struct scope {
    Dwarf_Die die;
    uint32_t parent;
    uint32_t depth;        /* of its entry, within the routine's */
    uint32_t function;     /* NONE until it is named */
    uint32_t caller_frame; /* where it is inlined; NONE until that is known */
};

/* An out-of-line function. Its own scope is the first. */
struct routine {
    ARRAY(struct scope) scopes;
    struct range_index inlined;
    bool indexed, is_too_deep;
};

enum search_depth {
    SEARCHED_NOTHING,
    SEARCHED_NAMESPACES, /* where nearly all code is described, and a small part of a C++ unit */
    SEARCHED_EVERYTHING,
};

struct compilation {
    Dwarf_Die die, root;
    struct image *split_file;     /* where `root` is, or NULL */
    struct unit_entries *entries; /* those of `root`, once it is found */
    enum search_depth searched;
    ARRAY(struct routine) routines;
    struct range_index routine_ranges;
    struct map routine_of_entry;
};

/* It starts as all zeros, but for its sources and its entries' symbols. */
struct unit_index {
    struct debug_sources sources;
    struct entries entries;
    ARRAY(struct compilation) units;
    struct range_index unit_ranges;
    const struct image *split_file_in_use;
    bool is_overwritten; /* a split file is */
    char *problem;
};

/* Whether it succeeds or not, the index is to be freed. */
bool unit_index_open(struct unit_index *index, const struct progress *progress, struct error *error);
void unit_index_free(struct unit_index *index);
/* As debug_info_prepare. */
bool unit_index_prepare(struct unit_index *index, const uint64_t *addresses, size_t count,
                        const struct progress *progress);

/* The routine and the unit at an address; either may be NULL. Lowers *until to where the answer may change. */
struct routine *unit_index_find(struct unit_index *index, uint64_t address, struct compilation **unit, uint64_t *until);
/* Lists the routine's inlined scopes, unless it has them. */
void unit_index_add_scopes(const struct unit_index *index, const struct compilation *unit, struct routine *routine);

/* Keeps the first cause for which inlined functions are missing. */
void unit_index_note_problem(struct unit_index *index, const char *cause);
bool unit_index_is_intact(const struct unit_index *index);
