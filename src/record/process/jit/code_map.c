#include "record/process/jit/code_map.h"

enum {
    BLOCK_BITS = 14,
    MOST_BLOCKS = 16,
};

/* The list of the codes that span more blocks than that. */
#define LARGE_CODES UINT64_MAX

void code_map_free(struct code_map *map) {
    pool_free(&map->texts);
    ARRAY_FREE(map->codes);
    ARRAY_FREE(map->lines);
    ARRAY_FREE(map->links);
    map_free(&map->first_link);
    map_free(&map->code_of_index);
}

static void link_code(struct code_map *map, uint64_t block, uint32_t code) {
    map_put(&map->first_link, block, ARRAY_PUSH(map->links, {code, map_get(&map->first_link, block)}));
}

uint32_t code_map_add(struct code_map *map, struct jit_code code) {
    if (code.end <= code.start)
        return NONE;
    uint32_t id = ARRAY_PUSH(map->codes, code);
    uint64_t first = code.start >> BLOCK_BITS;
    uint64_t last = (code.end - 1) >> BLOCK_BITS;
    if (last - first >= MOST_BLOCKS)
        link_code(map, LARGE_CODES, id);
    else
        for (uint64_t block = first; block <= last; block++)
            link_code(map, block, id);
    return id;
}

uint32_t code_map_find(const struct code_map *map, uint64_t address, uint64_t time) {
    uint32_t current = NONE;
    uint32_t next = NONE;
    uint64_t blocks[] = {address >> BLOCK_BITS, LARGE_CODES};
    for (size_t at = 0; at < COUNT_OF(blocks); at++) {
        for (uint32_t link = map_get(&map->first_link, blocks[at]); link != NONE; link = map->links.items[link].next) {
            uint32_t id = map->links.items[link].code;
            const struct jit_code *code = &map->codes.items[id];
            if (address < code->start || address >= code->end)
                continue;
            if (code->time <= time) {
                current = current == NONE ? id : GREATER(current, id);
                break;
            }
            next = LESSER(next, id);
        }
    }
    return current == NONE ? next : current;
}

const struct jit_line *code_map_line(const struct code_map *map, uint32_t code, uint64_t address) {
    const struct jit_code *row = &map->codes.items[code];
    if (!row->line_count)
        return NULL;
    const struct jit_line *lines = map->lines.items + row->first_line;
    size_t before = array_count_up_to(lines, row->line_count, sizeof *lines, offsetof(struct jit_line, address),
                                      address - row->start + row->lines_start);
    return before ? &lines[before - 1] : NULL;
}
