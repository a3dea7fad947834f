/* Takes any bytes for a binary, and walks the Go table that it may hold. */
#pragma once

#include "sym/go/frames.h"

/* Returns the number of frames found. It aborts if one is unsound. */
static size_t walk_go_table(const uint8_t *bytes, size_t size) {
    struct image *image = image_from_bytes("go", bytes, size);
    struct error error;
    struct go_table *table = image ? go_table_open(image, &error) : NULL;
    SCOPED(symbols_free) struct symbols symbols = {0};
    SCOPED(go_frames_free) struct go_frames frames = {table, &symbols, 1};
    struct go_function function;
    struct go_function found;
    for (uint32_t at = 0; table && at < go_table_count(table); at++) {
        if (!go_table_function(table, at, &function))
            continue;
        if (!go_table_function_at(table, function.end - 1, &found) || found.start != function.start)
            abort();
        for (uint64_t address = function.start, until; address < function.end; address = until) {
            until = UINT64_MAX;
            uint32_t frame = go_frames_at(&frames, &function, address, &until);
            uint32_t physical = symbols.frames.items[symbols_physical_frame(&symbols, frame)].function;
            if (until <= address || until > function.end ||
                strcmp(symbols_function_name(&symbols, physical), function.name) != 0 ||
                go_frames_at(&frames, &function, until - 1, &until) != frame)
                abort();
        }
    }
    go_table_free(table);
    image_free(image);
    return symbols.frames.count;
}
