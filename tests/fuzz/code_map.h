/* What the fuzzers of the two JIT formats share. */
#pragma once

#include "record/process/jit/code_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void check_every_code_is_found(const struct code_map *map) {
    ARRAY_EACH (code, map->codes) {
        uint32_t found = code_map_find(map, code->end - 1, code->time);
        if (found == NONE || !map->codes.items[found].name)
            abort();
        code_map_line(map, found, code->end - 1);
    }
}
