#include "record/process/address_space.h"

enum {
    LONGEST_RUN = 128,
};

static void release_run(struct mapping_run *run) {
    if (--run->users)
        return;
    ARRAY_FREE(run->mappings);
    free(run);
}

void address_space_free(struct address_space *space) {
    ARRAY_EACH (reference, space->runs)
        release_run(reference->run);
    ARRAY_FREE(space->runs);
}

struct address_space address_space_copy(const struct address_space *space) {
    struct address_space copy = {0};
    ARRAY_EACH (reference, space->runs) {
        reference->run->users++;
        ARRAY_PUSH(copy.runs, *reference);
    }
    return copy;
}

struct mapping *address_space_find(const struct address_space *space, uint64_t address) {
    size_t before = ARRAY_COUNT_UP_TO(space->runs, start, address);
    if (!before)
        return NULL;
    struct mapping_run *run = space->runs.items[before - 1].run;
    struct mapping *mapping = &run->mappings.items[ARRAY_COUNT_UP_TO(run->mappings, start, address) - 1];
    return address < mapping->end ? mapping : NULL;
}

static struct run_reference make_run(const struct mapping *mappings, size_t count) {
    struct mapping_run *run = memory_allocate(1, sizeof *run);
    *run = (struct mapping_run){1, {memory_copy(mappings, count * sizeof *mappings), count, count}};
    return (struct run_reference){mappings->start, run};
}

/* The runs that it touches are made anew, and split where they are too long. */
bool address_space_insert(struct address_space *space, struct mapping added, bool offsets_are_in_files) {
    size_t first = GREATER(ARRAY_COUNT_UP_TO(space->runs, start, added.start), 1) - 1;
    size_t end = LESSER(GREATER(ARRAY_COUNT_UP_TO(space->runs, start, added.end - 1), 1), space->runs.count);
    struct mapping kept[2 * LONGEST_RUN + 2];
    size_t count = 0;
    bool overlaps = false;
    for (size_t at = first; at < end; at++) {
        ARRAY_EACH (known, space->runs.items[at].run->mappings) {
            overlaps |= known->start < added.end && added.start < known->end;
            if (known->start < added.start) {
                kept[count] = *known;
                kept[count++].end = LESSER(known->end, added.start);
            }
        }
    }
    kept[count++] = added;
    for (size_t at = first; at < end; at++) {
        ARRAY_EACH (known, space->runs.items[at].run->mappings) {
            if (known->end <= added.end)
                continue;
            struct mapping *rest = &kept[count++];
            *rest = *known;
            rest->start = GREATER(known->start, added.end);
            rest->offset += offsets_are_in_files ? rest->start - known->start : 0;
        }
        release_run(space->runs.items[at].run);
    }
    size_t made = (count + LONGEST_RUN - 1) / LONGEST_RUN;
    size_t after = space->runs.count - end;
    ARRAY_RESERVE(space->runs, first + made + after);
    memmove(space->runs.items + first + made, space->runs.items + end, after * sizeof *space->runs.items);
    space->runs.count = first + made + after;
    for (size_t at = 0; at < made; at++)
        space->runs.items[first + at] = make_run(kept + count * at / made, count * (at + 1) / made - count * at / made);
    return overlaps;
}

void address_space_each(const struct address_space *space, struct map *seen,
                        void (*visit)(void *context, struct mapping *mapping), void *context) {
    ARRAY_EACH (reference, space->runs) {
        if (map_get(seen, (uintptr_t)reference->run) != NONE)
            continue;
        map_put(seen, (uintptr_t)reference->run, 0);
        ARRAY_EACH (mapping, reference->run->mappings)
            visit(context, mapping);
    }
}
