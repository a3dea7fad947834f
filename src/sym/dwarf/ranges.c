#include "sym/dwarf/ranges.h"

#include "sym/dwarf/line_table.h"

enum {
    /* Sorting takes as long as a few dozen scans, and most indexes are searched only a few times. */
    SCANS_BEFORE_SORTING = 32,
};

bool ranges_add(range_array *ranges, Dwarf_Die *die, const struct image *code, uint32_t owner) {
    size_t before = ranges->count;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start < end && address_was_kept(code, start))
            ARRAY_PUSH(*ranges, {start, end, owner});
    return ranges->count > before;
}

/* Makes the ranges sorted and disjoint. */
static void flatten(range_array *ranges) {
    range_array pieces = {0};
    ARRAY_EACH (range, *ranges) {
        ARRAY_PUSH(pieces, {range->start, 0, NONE});
        ARRAY_PUSH(pieces, {range->end, 0, NONE});
    }
    ARRAY_SORT_BY(pieces, start);
    size_t distinct = 0;
    ARRAY_EACH (piece, pieces)
        if (!distinct || pieces.items[distinct - 1].start != piece->start)
            pieces.items[distinct++] = *piece;
    pieces.count = distinct;

    ARRAY_EACH (range, *ranges)
        for (size_t at = ARRAY_COUNT_UP_TO(pieces, start, range->start) - 1;
             at < distinct && pieces.items[at].start < range->end; at++)
            pieces.items[at].owner = range->owner;
    ranges->count = 0;
    for (size_t at = 0; at + 1 < pieces.count; at++)
        if (pieces.items[at].owner != NONE)
            ARRAY_PUSH(*ranges, {pieces.items[at].start, pieces.items[at + 1].start, pieces.items[at].owner});
    ARRAY_FREE(pieces);
}

static uint32_t scan(const range_array *ranges, uint64_t address, uint64_t *until) {
    uint32_t owner = NONE;
    uint64_t next = *until;
    ARRAY_EACH (range, *ranges) {
        if (range->start <= address && address < range->end)
            owner = range->owner;
        if (address < range->end)
            next = LESSER(next, address < range->start ? range->start : range->end);
    }
    *until = next;
    return owner;
}

uint32_t ranges_find(const range_array *ranges, uint64_t address, uint64_t *until) {
    size_t before = ARRAY_COUNT_UP_TO(*ranges, start, address);
    if (before && address < ranges->items[before - 1].end) {
        *until = LESSER(*until, ranges->items[before - 1].end);
        return ranges->items[before - 1].owner;
    }
    if (before < ranges->count)
        *until = LESSER(*until, ranges->items[before].start);
    return NONE;
}

uint32_t range_index_find(struct range_index *index, uint64_t address, uint64_t *until) {
    if (index->searches < SCANS_BEFORE_SORTING && ++index->searches == SCANS_BEFORE_SORTING)
        flatten(&index->ranges);
    return (index->searches < SCANS_BEFORE_SORTING ? scan : ranges_find)(&index->ranges, address, until);
}
