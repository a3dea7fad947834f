/* The interning table: finds the index of a row, kept in somebody else's array, from the row's hash.
 *
 *     INTERN_EACH (id, &table, hash)
 *         if (equal(rows[id], row))
 *             return id;
 *     intern_add(&table, hash, ARRAY_PUSH(rows, row));
 *
 * All zeros is an empty table. */
#pragma once

#include "core/base/array.h"

struct intern_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 marks a free slot */
};

struct intern {
    struct intern_slot *slots;
    uint32_t mask;
    uint32_t count;
};

void intern_free(struct intern *table);
void intern_add(struct intern *table, uint32_t hash, uint32_t id);
void intern_remove(struct intern *table, uint32_t hash, uint32_t id);
/* For a row that has a new index. */
void intern_move(struct intern *table, uint32_t hash, uint32_t from, uint32_t to);

/* The next row with this hash from slot *at on, or NONE. */
static inline uint32_t intern_next(const struct intern *table, uint32_t hash, uint32_t *at) {
    if (!table->slots)
        return NONE;
    for (;;) {
        struct intern_slot slot = table->slots[(*at)++ & table->mask];
        if (slot.hash == hash || !slot.id_plus_one)
            return slot.id_plus_one - 1;
    }
}

#define INTERN_EACH(id, table, hash)                                                                                   \
    for (uint32_t id##_at = (hash), id; (id = intern_next(table, hash, &id##_at)) != NONE;)

static inline uint32_t hash_pair(uint64_t first, uint64_t second) {
    uint64_t mixed = first * 0x9e3779b97f4a7c15U + second;
    mixed ^= mixed >> 32;
    return (uint32_t)(mixed * 0xd6e8feb86659fd93U >> 32);
}

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);
uint64_t hash_text(const char *text, uint64_t seed);

struct map_entry {
    uint64_t key;
    uint32_t value;
};

/* A map from 64-bit keys to indices. `entries` may be read; a removal reorders it. */
struct map {
    struct intern table;
    ARRAY(struct map_entry) entries;
};

void map_free(struct map *map);
/* NONE if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, uint32_t value);
void map_remove(struct map *map, uint64_t key);

static inline uint64_t key_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}
