/* Finds and adds a trace's stacks. */
#include "core/trace.h"

enum {
    BATCH_SAMPLES = 16,
    LIKELY_NEW = 3, /* how many of a stack's innermost addresses are worth fetching ahead for */
};

/* A stack's hash is of all its addresses, not of its parent's index, so a whole stack is found with one look. Its 64
 * bits are taken for its identity: among ten million stacks, the odds that any two share them are 3 in a million. */
static inline uint64_t hash_stack(uint64_t of_parent, uint32_t address) {
    return ((of_parent << 32 | of_parent >> 32) + address + 1) * 0x9e3779b97f4a7c15U;
}

static inline uint32_t slot_hash(uint64_t hash) {
    return (uint32_t)(hash >> 32);
}

static uint64_t hash_child(const struct trace *trace, uint32_t parent, uint32_t address) {
    return hash_stack(parent == NONE ? 0 : trace->stack_hashes.items[parent], address);
}

static void index_stack(struct trace *trace, uint64_t hash) {
    intern_add(&trace->stack_table, slot_hash(hash), ARRAY_PUSH(trace->stack_hashes, hash));
}

/* A reader appends stacks that it knows to be distinct without indexing them. */
static void index_appended_stacks(struct trace *trace) {
    while (trace->stack_hashes.count < trace->stacks.count) {
        struct stack next = trace->stacks.items[trace->stack_hashes.count];
        index_stack(trace, hash_child(trace, next.parent, next.address));
    }
}

static inline uint32_t find_stack(const struct trace *trace, uint64_t hash) {
    INTERN_EACH (id, &trace->stack_table, slot_hash(hash))
        if (trace->stack_hashes.items[id] == hash)
            return id;
    return NONE;
}

static uint32_t add_new_stack(struct trace *trace, uint32_t parent, uint32_t address, uint64_t hash) {
    index_stack(trace, hash);
    return ARRAY_PUSH(trace->stacks, {parent, address});
}

uint32_t trace_add_stack(struct trace *trace, uint32_t parent, uint32_t address) {
    index_appended_stacks(trace);
    uint64_t hash = hash_child(trace, parent, address);
    uint32_t stack = find_stack(trace, hash);
    return stack == NONE ? add_new_stack(trace, parent, address, hash) : stack;
}

/* Both arrays are innermost first. */
static inline void hash_path(uint64_t *hashes, const uint32_t *addresses, size_t count) {
    for (uint64_t hash = 0; count--;)
        hashes[count] = hash = hash_stack(hash, addresses[count]);
}

static inline uint32_t add_path(struct trace *trace, const uint64_t *hashes, const uint32_t *addresses, size_t count) {
    uint32_t stack = NONE;
    size_t unknown = 0;
    while (unknown < count && (stack = find_stack(trace, hashes[unknown])) == NONE)
        unknown++;
    while (unknown--)
        stack = add_new_stack(trace, stack, addresses[unknown], hashes[unknown]);
    return stack;
}

uint32_t trace_add_addresses(struct trace *trace, const uint32_t *addresses, size_t count) {
    index_appended_stacks(trace);
    ARRAY_RESERVE(trace->path_hashes, count);
    hash_path(trace->path_hashes.items, addresses, count);
    return add_path(trace, trace->path_hashes.items, addresses, count);
}

/* A look takes two random accesses, for the slot and then its row. Each is prefetched for a whole batch. */
void trace_add_samples(struct trace *trace, const struct sample *samples, size_t count, const uint32_t *addresses) {
    index_appended_stacks(trace);
    for (size_t batch; (batch = LESSER(count, BATCH_SAMPLES)); count -= batch, samples += batch) {
        size_t starts[BATCH_SAMPLES + 1] = {0};
        for (size_t at = 0; at < batch; at++)
            starts[at + 1] = starts[at] + samples[at].stack;
        ARRAY_RESERVE(trace->path_hashes, starts[batch]);
        uint64_t *hashes = trace->path_hashes.items;
        for (size_t at = 0; at < batch; at++) {
            hash_path(hashes + starts[at], addresses + starts[at], samples[at].stack);
            for (size_t step = 0; step < LIKELY_NEW; step++)
                intern_prefetch(&trace->stack_table, slot_hash(hashes[LESSER(starts[at] + step, starts[at + 1] - 1)]));
        }
        for (size_t at = 0; trace->stacks.count && at < batch; at++)
            for (size_t step = 0; step < LIKELY_NEW; step++)
                __builtin_prefetch(&trace->stack_hashes.items[intern_guess(
                    &trace->stack_table, slot_hash(hashes[LESSER(starts[at] + step, starts[at + 1] - 1)]))]);
        for (size_t at = 0; at < batch; at++) {
            struct sample sample = samples[at];
            sample.stack = add_path(trace, hashes + starts[at], addresses + starts[at], sample.stack);
            samples_add(&trace->samples, sample);
        }
        addresses += starts[batch];
    }
}
