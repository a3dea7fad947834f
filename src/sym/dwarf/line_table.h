/* One unit's table of source files and lines. We decode it ourselves, because libdw hides the files' checksums, and
 * mixes the rows of discarded functions in with the real ones at low addresses. */
#pragma once

#include "sym/dwarf/sections.h"

struct line_file {
    const char *name;
    uint64_t folder;
    const uint8_t *md5; /* NULL if the compiler gave none */
};

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

/* Rows of consecutive addresses. */
struct line_sequence {
    uint64_t start, end;
    uint32_t first_row, row_count;
    struct line_row opening; /* the first of the rows at `start`, which is where a function's body opens */
};

struct line_encoding {
    uint8_t instruction_bytes, line_range, opcode_base;
    int8_t line_base;
    const uint8_t *operand_counts;
};

struct line_table {
    ARRAY(const char *) folders;   /* the first is the compilation directory, or NULL */
    ARRAY(struct line_file) files; /* by the index that rows and attributes use; `name` may be NULL */
    ARRAY(struct line_row) rows;
    ARRAY(struct line_sequence) sequences;

    struct line_encoding encoding;
    struct reader program;
};

/* Reads the files. A damaged table gives what came before the damage. */
void line_table_open(struct line_table *table, const struct dwarf_file *file, uint64_t offset,
                     const char *compilation_folder);
void line_table_free(struct line_table *table);

/* A file's path, joined to its folder and the compilation directory; or NULL. The caller frees it. */
char *line_table_path(const struct line_table *table, uint64_t file);
/* Reads the rows, unless it has. The next does so by itself. */
void line_table_decode(struct line_table *table, const struct image *code);
/* The sequences that hold an address in `code`, and their number. There are several where the linker has folded
 * identical functions. This and the next lower *until to where the answer changes. */
size_t line_table_find(struct line_table *table, const struct image *code, uint64_t address, uint64_t *until,
                       const struct line_sequence **first);
/* NULL if it has none for the address. */
const struct line_row *line_table_row(const struct line_table *table, const struct line_sequence *sequence,
                                      uint64_t address, uint64_t *until);

/* Linkers leave a discarded function's addresses at 0, at 1, or out of reach. */
static inline bool address_was_kept(const struct image *code, uint64_t address) {
    return address > 1 && image_code_at(code, address);
}
