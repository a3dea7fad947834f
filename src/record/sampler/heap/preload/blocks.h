/* The sampled blocks that the process still holds, by address. Finding and removing take no lock. */
#pragma once

#include "core/base/memory.h"

#include <stdatomic.h>

enum {
    BLOCKS_FILTER_BITS = 16,
    BLOCKS_CHAIN_BITS = 18,
};

/* It stays in its chain for good, and is used again. */
struct block {
    _Atomic uintptr_t address; /* 0 if it is unused */
    uint64_t time;
    struct block *next;
};

/* All zeros is an empty one. */
struct blocks {
    struct block *spare;
    size_t spare_count;
    _Atomic(struct block *) chains[1 << BLOCKS_CHAIN_BITS];
};

/* How many blocks have each hash. It is small enough to stay in the cache, since every free looks at it. */
extern __attribute__((visibility("hidden"))) _Atomic uint16_t blocks_filter[1 << BLOCKS_FILTER_BITS];

static inline size_t blocks_hash(const void *address, int bits) {
    return (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline bool blocks_may_hold(const void *address) {
    return atomic_load_explicit(&blocks_filter[blocks_hash(address, BLOCKS_FILTER_BITS)], memory_order_relaxed);
}

/* One thread at a time. False if there is no memory for it. */
bool blocks_add(struct blocks *blocks, const void *address, uint64_t time);
/* Finds a block, and hides it from a later one at its address; or NULL. One of the next two must follow. */
struct block *blocks_take(struct blocks *blocks, const void *address);
void blocks_put_back(struct block *block, const void *address);
void blocks_remove(struct block *block, const void *address);
