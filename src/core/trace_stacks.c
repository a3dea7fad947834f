/* Finds and adds a trace's stacks. */
#include "core/trace.h"

enum {
    BATCH_SAMPLES = 16,
    LIKELY_PROBES = 4,
    SMALL_TABLE_SLOTS = 1 << 20, /* up to which room is cheaper than moving the stacks again */
    LIKELY_NEW = 3,              /* how many of a stack's innermost addresses are worth fetching ahead for */
};

/* A stack's hash is of all its addresses, not of its parent's index, so a whole stack is found with one look. Its 64
 * bits are taken for its identity: among ten million stacks, the odds that any two share them are 3 in a million. */
static inline uint64_t hash_stack(uint64_t of_parent, uint32_t address) {
    return ((of_parent << 32 | of_parent >> 32) + address + 1) * 0x9e3779b97f4a7c15U;
}

struct __attribute__((packed, aligned(4))) stack_slot {
    uint64_t hash;
    uint32_t stack; /* NONE marks a free slot */
};

void trace_shrink(struct trace *trace) {
    free(trace->stack_table.slots);
    ARRAY_FREE(trace->stack_table.hashes);
    ARRAY_FREE(trace->stack_table.path);
    trace->stack_table = (struct stack_table){0};
}

static inline size_t home_of(const struct stack_table *table, uint64_t hash) {
    return hash >> 32 & table->mask;
}

/* The slot that has the hash, or the free one where it belongs. */
static inline struct stack_slot *find_slot(const struct stack_table *table, uint64_t hash) {
    size_t at = home_of(table, hash);
    while (table->slots[at].stack != NONE && table->slots[at].hash != hash)
        at = (at + 1) & table->mask;
    return &table->slots[at];
}

static void make_room(struct stack_table *table, size_t more) {
    size_t old_size = table->slots ? table->mask + 1 : 0;
    size_t size = GREATER(old_size, 16);
    while (table->count + more > size / 4 * 3)
        size *= size < SMALL_TABLE_SLOTS ? 4 : 2;
    if (size == old_size)
        return;
    OWNED struct stack_slot *old = table->slots;
    table->slots = memset(memory_allocate(size, sizeof *old), 0xff, size * sizeof *old);
    table->mask = size - 1;
    for (size_t at = 0; at < old_size; at++)
        if (old[at].stack != NONE)
            *find_slot(table, old[at].hash) = old[at];
}

static inline void index_stack(struct stack_table *table, uint64_t hash) {
    *find_slot(table, hash) = (struct stack_slot){hash, (uint32_t)table->count++};
}

static uint64_t hash_child(const struct trace *trace, struct stack stack) {
    return hash_stack(stack.parent == NONE ? 0 : trace->stack_table.hashes.items[stack.parent], stack.address);
}

/* A reader appends stacks that it knows to be distinct without indexing them. */
static void hash_all_stacks(struct trace *trace) {
    struct stack_table *table = &trace->stack_table;
    make_room(table, trace->stacks.count - table->count);
    while (table->hashes.count < trace->stacks.count)
        ARRAY_PUSH(table->hashes, hash_child(trace, trace->stacks.items[table->hashes.count]));
    while (table->count < trace->stacks.count)
        index_stack(table, table->hashes.items[table->count]);
}

/* All arrays of a path are innermost first. */
static inline uint32_t add_path(struct trace *trace, uint32_t parent, const uint64_t *hashes, const uint32_t *addresses,
                                size_t count) {
    size_t unknown = 0;
    for (; unknown < count; unknown++) {
        uint32_t known = find_slot(&trace->stack_table, hashes[unknown])->stack;
        if (known != NONE) {
            parent = known;
            break;
        }
    }
    while (unknown--) {
        index_stack(&trace->stack_table, hashes[unknown]);
        parent = ARRAY_PUSH(trace->stacks, {parent, addresses[unknown]});
    }
    return parent;
}

uint32_t trace_add_stack(struct trace *trace, uint32_t parent, uint32_t address) {
    hash_all_stacks(trace);
    make_room(&trace->stack_table, 1);
    return add_path(trace, parent, &(uint64_t){hash_child(trace, (struct stack){parent, address})}, &address, 1);
}

/* Gives room for the hashes of this many addresses. */
static uint64_t *prepare_paths(struct trace *trace, size_t addresses) {
    if (trace->stack_table.count < trace->stacks.count)
        hash_all_stacks(trace);
    make_room(&trace->stack_table, addresses);
    ARRAY_RESERVE(trace->stack_table.path, addresses);
    return trace->stack_table.path.items;
}

static inline void hash_path(uint64_t *hashes, const uint32_t *addresses, size_t count) {
    for (uint64_t hash = 0; count--;)
        hashes[count] = hash = hash_stack(hash, addresses[count]);
}

uint32_t trace_add_addresses(struct trace *trace, const uint32_t *addresses, size_t count) {
    uint64_t *hashes = prepare_paths(trace, count);
    hash_path(hashes, addresses, count);
    return add_path(trace, NONE, hashes, addresses, count);
}

/* The slots of a whole batch are prefetched, so that the cache misses overlap. */
void trace_add_samples(struct trace *trace, const struct sample *samples, size_t count, const uint32_t *addresses) {
    const struct stack_table *table = &trace->stack_table;
    for (size_t batch; (batch = LESSER(count, BATCH_SAMPLES)); count -= batch, samples += batch) {
        size_t starts[BATCH_SAMPLES + 1] = {0};
        for (size_t at = 0; at < batch; at++)
            starts[at + 1] = starts[at] + samples[at].stack;
        uint64_t *hashes = prepare_paths(trace, starts[batch]);
        for (size_t at = 0; at < batch; at++) {
            hash_path(hashes + starts[at], addresses + starts[at], samples[at].stack);
            for (size_t step = 0; step < LIKELY_NEW; step++) {
                size_t home = home_of(table, hashes[LESSER(starts[at] + step, starts[at + 1] - 1)]);
                __builtin_prefetch(&table->slots[home]);
                __builtin_prefetch(&table->slots[(home + LIKELY_PROBES) & table->mask]);
            }
        }
        for (size_t at = 0; at < batch; at++) {
            struct sample sample = samples[at];
            sample.stack = add_path(trace, NONE, hashes + starts[at], addresses + starts[at], sample.stack);
            samples_add(&trace->samples, sample);
        }
        addresses += starts[batch];
    }
}
