/* What a JIT says of the code that it makes, from a perf map or a jitdump. Both files grow, so the parsers take what
 * there is and say how much of it they used. */
#pragma once

#include "core/base/pool.h"

struct jit_line {
    uint64_t address;
    const char *file;
    uint32_t line;
};

struct jit_code {
    uint64_t start, end;
    uint64_t time; /* when it was made; 0 if unknown */
    const char *name;
    uint64_t lines_start; /* where the code was when its lines were written */
    uint32_t first_line, line_count;
    uint64_t file_offset; /* of its bytes in the jitdump; 0 if they are not there */
};

struct jit_link {
    uint32_t code, next;
};

enum dump_state {
    DUMP_UNREAD,
    DUMP_OPEN,
    DUMP_BAD,
};

/* All zeros is an empty one. */
struct code_map {
    struct pool texts;
    ARRAY(struct jit_code) codes;
    ARRAY(struct jit_line) lines;
    struct map first_link; /* by block of addresses: a list of its codes, newest first */
    ARRAY(struct jit_link) links;

    /* The state of a jitdump. */
    enum dump_state dump;
    bool swap, has_times;
    uint64_t bytes_read, line_offset, pending_lines_start;
    uint32_t pending_lines;
    struct map code_of_index;
};

void code_map_free(struct code_map *map);
/* NONE for code of no size. */
uint32_t code_map_add(struct code_map *map, struct jit_code code);
/* The code that was at an address at this time, or else the next that came there; or NONE. */
uint32_t code_map_find(const struct code_map *map, uint64_t address, uint64_t time);
/* NULL if it has no line for the address. */
const struct jit_line *code_map_line(const struct code_map *map, uint32_t code, uint64_t address);

/* With `is_all`, a last line needs no newline. */
size_t code_map_read_perf_map(struct code_map *map, const uint8_t *bytes, size_t size, bool is_all);
size_t code_map_read_jitdump(struct code_map *map, const uint8_t *bytes, size_t size);
