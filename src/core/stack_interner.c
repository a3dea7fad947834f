#include "core/stack_interner.h"

#include "core/base/pipeline.h"

enum {
    BATCH_ADDRESSES = 1 << 16,
    BATCHES = 8,
};

struct batch {
    sample_array samples; /* each one's `stack` is how many of the addresses are its */
    index_array addresses;
    char apart[CACHE_LINE_BYTES];
};

struct stack_interner {
    struct pipeline pipeline;
    struct batch batches[BATCHES];
    struct trace made;
};

static void intern_batch(void *context, size_t index) {
    struct stack_interner *interner = context;
    struct batch *batch = &interner->batches[index];
    trace_add_samples(&interner->made, batch->samples.items, batch->samples.count, batch->addresses.items);
    batch->samples.count = batch->addresses.count = 0;
}

struct stack_interner *stack_interner_create(void) {
    struct stack_interner *interner = memory_zeroed(1, sizeof *interner);
    interner->pipeline = (struct pipeline){BATCHES, intern_batch, interner};
    pipeline_start(&interner->pipeline);
    return interner;
}

void stack_interner_add(struct stack_interner *interner, const struct sample *sample, const index_array *addresses) {
    struct batch *batch = &interner->batches[interner->pipeline.filling];
    index_array *all = &batch->addresses;
    ARRAY_RESERVE(*all, all->count + addresses->count);
    memcpy(all->items + all->count, addresses->items, addresses->count * sizeof *all->items);
    all->count += addresses->count;
    ARRAY_PUSH(batch->samples,
               {sample->time, sample->weight, (uint32_t)addresses->count, sample->track, sample->count});
    if (all->count >= BATCH_ADDRESSES)
        pipeline_hand_over(&interner->pipeline);
}

void stack_interner_finish(struct stack_interner *interner, struct trace *trace) {
    pipeline_hand_over(&interner->pipeline);
    pipeline_finish(&interner->pipeline);
    trace_shrink(&interner->made);
    trace->stacks = interner->made.stacks;
    trace->samples = interner->made.samples;
    for (size_t at = 0; at < BATCHES; at++) {
        ARRAY_FREE(interner->batches[at].samples);
        ARRAY_FREE(interner->batches[at].addresses);
    }
    free(interner);
}
