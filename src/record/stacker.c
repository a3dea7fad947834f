#include "record/stacker.h"

#include <pthread.h>

enum {
    BATCH_ADDRESSES = 1 << 19,
    CACHE_LINE_BYTES = 64,
};

struct batch {
    ARRAY(struct sample) samples; /* each one's `stack` is how many of the addresses are its */
    index_array addresses;
};

struct stacker {
    struct batch filling;
    pthread_t worker;
    bool is_working;
    char apart[CACHE_LINE_BYTES]; /* what follows is the worker's */
    struct batch taken;
    struct trace made;
};

struct stacker *stacker_create(void) {
    return memory_zeroed(1, sizeof(struct stacker));
}

static void *intern_batch(void *context) {
    struct stacker *stacker = context;
    const uint32_t *addresses = stacker->taken.addresses.items;
    ARRAY_EACH (taken, stacker->taken.samples) {
        struct sample sample = *taken;
        sample.stack = trace_add_addresses(&stacker->made, addresses, taken->stack);
        trace_add_sample(&stacker->made, sample, 1);
        addresses += taken->stack;
    }
    stacker->taken.samples.count = stacker->taken.addresses.count = 0;
    return NULL;
}

static void hand_over(struct stacker *stacker, bool in_background) {
    if (stacker->is_working)
        pthread_join(stacker->worker, NULL);
    SWAP(stacker->taken, stacker->filling);
    stacker->is_working = in_background && pthread_create(&stacker->worker, NULL, intern_batch, stacker) == 0;
    if (!stacker->is_working)
        intern_batch(stacker);
}

void stacker_add(struct stacker *stacker, struct sample sample, const index_array *addresses) {
    index_array *all = &stacker->filling.addresses;
    ARRAY_RESERVE(*all, all->count + addresses->count);
    memcpy(all->items + all->count, addresses->items, addresses->count * sizeof *all->items);
    all->count += addresses->count;
    sample.stack = (uint32_t)addresses->count;
    ARRAY_PUSH(stacker->filling.samples, sample);
    if (all->count >= BATCH_ADDRESSES)
        hand_over(stacker, true);
}

void stacker_finish(struct stacker *stacker, struct trace *trace) {
    hand_over(stacker, false);
    trace_shrink(&stacker->made);
    trace->stacks = stacker->made.stacks;
    trace->samples = stacker->made.samples;
    ARRAY_FREE(stacker->filling.samples);
    ARRAY_FREE(stacker->filling.addresses);
    ARRAY_FREE(stacker->taken.samples);
    ARRAY_FREE(stacker->taken.addresses);
    free(stacker);
}
