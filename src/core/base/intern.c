#include "core/base/intern.h"

#include <xxhash.h>

void intern_free(struct intern *table) {
    free(table->slots);
    *table = (struct intern){0};
}

static void place(struct intern *table, struct intern_slot slot) {
    uint32_t at = slot.hash & table->mask;
    while (table->slots[at].id_plus_one)
        at = (at + 1) & table->mask;
    table->slots[at] = slot;
}

static void grow(struct intern *table) {
    struct intern_slot *old = table->slots;
    size_t old_size = old ? (size_t)table->mask + 1 : 0;
    size_t size = old ? old_size * 2 : 16;
    /* A fresh page that is read before it is written faults twice. */
    table->slots = memset(memory_allocate(size, sizeof *table->slots), 0, size * sizeof *table->slots);
    table->mask = (uint32_t)(size - 1);
    for (size_t at = 0; at < old_size; at++)
        if (old[at].id_plus_one)
            place(table, old[at]);
    free(old);
}

void intern_add(struct intern *table, uint32_t hash, uint32_t id) {
    if (!table->slots || table->count >= table->mask / 3 * 2)
        grow(table);
    place(table, (struct intern_slot){hash, id + 1});
    table->count++;
}

void intern_remove(struct intern *table, uint32_t hash, uint32_t id) {
    uint32_t hole = hash & table->mask;
    while (table->slots[hole].id_plus_one != id + 1)
        hole = (hole + 1) & table->mask;
    /* Later slots of the run move back, so that no search stops early at the hole. */
    for (uint32_t at = (hole + 1) & table->mask; table->slots[at].id_plus_one; at = (at + 1) & table->mask) {
        if (((at - table->slots[at].hash) & table->mask) >= ((at - hole) & table->mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole] = (struct intern_slot){0};
    table->count--;
}

void intern_move(struct intern *table, uint32_t hash, uint32_t from, uint32_t to) {
    intern_remove(table, hash, from);
    intern_add(table, hash, to);
}

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t hash_text(const char *text, uint64_t seed) {
    return hash_bytes(text, strlen(text), seed);
}

void map_free(struct map *map) {
    intern_free(&map->table);
    ARRAY_FREE(map->entries);
}

static uint32_t find_entry(const struct map *map, uint64_t key) {
    uint32_t hash = hash_pair(key, 0);
    INTERN_EACH (entry, &map->table, hash)
        if (map->entries.items[entry].key == key)
            return entry;
    return NONE;
}

uint32_t map_get(const struct map *map, uint64_t key) {
    uint32_t entry = find_entry(map, key);
    return entry == NONE ? NONE : map->entries.items[entry].value;
}

void map_put(struct map *map, uint64_t key, uint32_t value) {
    uint32_t entry = find_entry(map, key);
    if (entry == NONE)
        intern_add(&map->table, hash_pair(key, 0), ARRAY_PUSH(map->entries, {key, value}));
    else
        map->entries.items[entry].value = value;
}

void map_remove(struct map *map, uint64_t key) {
    uint32_t entry = find_entry(map, key);
    if (entry == NONE)
        return;
    intern_remove(&map->table, hash_pair(key, 0), entry);
    uint32_t last = (uint32_t)--map->entries.count;
    if (entry != last) {
        struct map_entry moved = map->entries.items[entry] = map->entries.items[last];
        intern_move(&map->table, hash_pair(moved.key, 0), last, entry);
    }
}
