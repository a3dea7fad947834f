/* What libdw does not say of a debug entry, or says slowly: its parent, and the source files that it names. Both are
 * worked out on first use and kept. */
#pragma once

#include "core/symbols.h"
#include "sym/dwarf/line_table.h"
#include "sym/dwarf/walk.h"

enum {
    LONGEST_CHAIN = 16, /* of references, which damaged DWARF could send round in circles */
};

struct unit_files {
    struct line_table table;
    index_array texts; /* by file: its path in the symbols' texts, or NONE until it is asked for */
};

struct child_entry {
    uint64_t offset; /* from its parent */
};
typedef ARRAY(struct child_entry) child_entries;

struct unit_entries {
    struct abbreviations abbreviations;
    child_entries top_level; /* all or none: whoever walks them anyway may list them */
};

struct entries {
    struct dwarf_file main, shared; /* the second is dwz's, and may be closed */
    struct symbols *symbols;        /* where paths and functions go */
    struct map checksums;           /* a path's text to its index in `md5s` */
    ARRAY(const uint8_t *) md5s;

    struct map files_of_unit, entries_of_unit, children_of_entry;
    ARRAY(struct unit_entries *) units;
    ARRAY(struct unit_files *) files;
    ARRAY(child_entries) children;
};

void entries_free(struct entries *entries);

/* False for a unit's own entry. */
bool entries_parent(struct entries *entries, Dwarf_Die *die, Dwarf_Die *parent);
struct unit_entries *entries_unit(struct entries *entries, Dwarf_CU *unit);
struct unit_files *entries_files(struct entries *entries, Dwarf_CU *unit);
/* A split unit's files are those of its skeleton. */
void entries_share_files(struct entries *entries, Dwarf_CU *split, Dwarf_CU *skeleton);
/* A file's path as an index into the symbols' texts, or NONE. */
uint32_t entries_path(struct entries *entries, struct unit_files *files, uint64_t file);
/* The same for DW_AT_decl_file or DW_AT_call_file, which may be NULL. It counts in its own unit's table. */
uint32_t entries_attribute_path(struct entries *entries, Dwarf_Attribute *attribute);

/* These stand in for dwarf_formref_die and dwarf_attr_integrate, which look for a DW_FORM_ref_sup in the wrong file.
 * The first two leave the target alone if there is no such reference. */
bool entry_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
/* Moves to the entry that this one completes: its abstract origin or its specification. */
bool entry_follow_to_earlier(Dwarf_Die *die);
/* NULL if the entry, and those that it completes, have no such attribute. */
Dwarf_Attribute *entry_attribute(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *found);
/* 0 likewise. */
uint32_t entry_number(Dwarf_Die *die, unsigned attribute);
/* NULL likewise. */
const char *entry_text(Dwarf_Die *die, unsigned attribute);
