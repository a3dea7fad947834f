/* Reads bytes as a binary's DWARF without trusting them: each unit's entries, and its lines. */
#pragma once

#include "sym/dwarf/entries.h"

/* Enters the entries whose tags are not multiples of `passed`. It aborts unless each lies after the last. */
static inline size_t dwarf_exercise_walk(struct entries *entries, Dwarf_Die *root, int passed) {
    size_t count = 0;
    Dwarf_Die last = *root;
    for (struct walk walk = walk_begin(root, &entries_unit(entries, root->cu)->abbreviations); walk_next(&walk);
         count++) {
        if (walk.die.addr <= last.addr || !walk.depth || walk.depth > count + 1)
            abort();
        last = walk.die;
        walk.enters = walk.tag % passed;
    }
    if (count)
        entries_parent(entries, &last, &(Dwarf_Die){0});
    return count;
}

/* Returns how many entries and rows it has found. */
static inline size_t dwarf_exercise(const uint8_t *bytes, size_t size) {
    struct image *image = image_from_bytes("image", bytes, size);
    struct entries entries = {0};
    struct error error;
    size_t found = 0;
    Dwarf_Die root;
    if (image && dwarf_file_open(&entries.main, image, DWARF_FOR_SYMBOLS, &(struct progress){0}, &error)) {
        for (Dwarf_CU *unit = NULL; dwarf_get_units(entries.main.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
            if (!root.addr)
                continue;
            found += dwarf_exercise_walk(&entries, &root, INT16_MAX) + dwarf_exercise_walk(&entries, &root, 2);
            struct line_table *lines = &entries_files(&entries, unit)->table;
            line_table_decode(lines, image);
            found += lines->rows.count;
        }
    }
    entries_free(&entries);
    image_free(image);
    return found;
}
