#include "sym/dwarf/ranges.h"

#include "sym/dwarf/line_table.h"

bool range_index_add(range_index *index, Dwarf_Die *die, const struct image *code, uint32_t owner) {
    size_t before = index->count;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start < end && address_was_kept(code, start))
            ARRAY_PUSH(*index, {start, end, owner});
    return index->count > before;
}

static int compare_starts(const void *first, const void *second) {
    return COMPARE(((const struct owned_range *)first)->start, ((const struct owned_range *)second)->start);
}

void range_index_flatten(range_index *index) {
    range_index pieces = {0};
    ARRAY_EACH (range, *index) {
        ARRAY_PUSH(pieces, {range->start, 0, NONE});
        ARRAY_PUSH(pieces, {range->end, 0, NONE});
    }
    ARRAY_SORT(pieces, compare_starts);
    size_t distinct = 0;
    ARRAY_EACH (piece, pieces)
        if (!distinct || pieces.items[distinct - 1].start != piece->start)
            pieces.items[distinct++] = *piece;
    pieces.count = distinct;

    ARRAY_EACH (range, *index)
        for (size_t at = ARRAY_COUNT_UP_TO(pieces, start, range->start) - 1;
             at < distinct && pieces.items[at].start < range->end; at++)
            pieces.items[at].owner = range->owner;
    index->count = 0;
    for (size_t at = 0; at + 1 < pieces.count; at++)
        if (pieces.items[at].owner != NONE)
            ARRAY_PUSH(*index, {pieces.items[at].start, pieces.items[at + 1].start, pieces.items[at].owner});
    ARRAY_FREE(pieces);
}

uint32_t range_index_find(const range_index *index, uint64_t address, uint64_t *until) {
    size_t before = ARRAY_COUNT_UP_TO(*index, start, address);
    if (before && address < index->items[before - 1].end) {
        *until = LESSER(*until, index->items[before - 1].end);
        return index->items[before - 1].owner;
    }
    if (before < index->count)
        *until = LESSER(*until, index->items[before].start);
    return NONE;
}
