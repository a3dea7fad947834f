#include "record/sampler/heap/preload/blocks.h"

#include <sys/mman.h>

enum {
    TAKEN = 1,
    SPARE_BYTES = 1 << 20,
};

_Atomic uint16_t blocks_filter[1 << BLOCKS_FILTER_BITS];

static struct block *find(struct blocks *blocks, const void *address, uintptr_t wanted) {
    struct block *block = blocks->chains[blocks_hash(address, BLOCKS_CHAIN_BITS)];
    while (block && block->address != wanted)
        block = block->next;
    return block;
}

static struct block *lengthen_chain(struct blocks *blocks, const void *address) {
    if (!blocks->spare_count) {
        void *more = mmap(NULL, SPARE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (more == MAP_FAILED)
            return NULL;
        blocks->spare = more;
        blocks->spare_count = SPARE_BYTES / sizeof *blocks->spare;
    }
    struct block *block = &blocks->spare[--blocks->spare_count];
    size_t chain = blocks_hash(address, BLOCKS_CHAIN_BITS);
    block->next = blocks->chains[chain];
    blocks->chains[chain] = block;
    return block;
}

bool blocks_add(struct blocks *blocks, const void *address, uint64_t time) {
    struct block *block = find(blocks, address, 0);
    if (!block && !(block = lengthen_chain(blocks, address)))
        return false;
    block->time = time;
    block->address = (uintptr_t)address;
    blocks_filter[blocks_hash(address, BLOCKS_FILTER_BITS)]++;
    return true;
}

struct block *blocks_take(struct blocks *blocks, const void *address) {
    struct block *block = address ? find(blocks, address, (uintptr_t)address) : NULL;
    if (block)
        block->address = TAKEN;
    return block;
}

void blocks_put_back(struct block *block, const void *address) {
    block->address = (uintptr_t)address;
}

void blocks_remove(struct block *block, const void *address) {
    blocks_filter[blocks_hash(address, BLOCKS_FILTER_BITS)]--;
    block->address = 0;
}
