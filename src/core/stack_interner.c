#include "core/stack_interner.h"

#include <pthread.h>

enum {
    BATCH_ADDRESSES = 1 << 17,
    CACHE_LINE_BYTES = 64,
};

struct batch {
    ARRAY(struct sample) samples; /* each one's `stack` is how many of the addresses are its */
    index_array addresses;
};

struct stack_interner {
    struct batch filling;
    pthread_t worker;
    bool is_working;
    char apart[CACHE_LINE_BYTES]; /* what follows is the worker's */
    struct batch taken;
    struct trace made;
};

struct stack_interner *stack_interner_create(void) {
    return memory_zeroed(1, sizeof(struct stack_interner));
}

static void *intern_batch(void *context) {
    struct stack_interner *interner = context;
    trace_add_samples(&interner->made, interner->taken.samples.items, interner->taken.samples.count,
                      interner->taken.addresses.items);
    interner->taken.samples.count = interner->taken.addresses.count = 0;
    return NULL;
}

static void hand_over(struct stack_interner *interner, bool in_background) {
    if (interner->is_working)
        pthread_join(interner->worker, NULL);
    SWAP(interner->taken, interner->filling);
    interner->is_working = in_background && pthread_create(&interner->worker, NULL, intern_batch, interner) == 0;
    if (!interner->is_working)
        intern_batch(interner);
}

void stack_interner_add(struct stack_interner *interner, struct sample sample, const index_array *addresses) {
    index_array *all = &interner->filling.addresses;
    ARRAY_RESERVE(*all, all->count + addresses->count);
    memcpy(all->items + all->count, addresses->items, addresses->count * sizeof *all->items);
    all->count += addresses->count;
    sample.stack = (uint32_t)addresses->count;
    ARRAY_PUSH(interner->filling.samples, sample);
    if (all->count >= BATCH_ADDRESSES)
        hand_over(interner, true);
}

void stack_interner_finish(struct stack_interner *interner, struct trace *trace) {
    hand_over(interner, false);
    trace_shrink(&interner->made);
    trace->stacks = interner->made.stacks;
    trace->samples = interner->made.samples;
    ARRAY_FREE(interner->filling.samples);
    ARRAY_FREE(interner->filling.addresses);
    ARRAY_FREE(interner->taken.samples);
    ARRAY_FREE(interner->taken.addresses);
    free(interner);
}
