#include "core/stack_interner.h"

#include "core/base/retry.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    BATCH_ADDRESSES = 1 << 16,
    BATCHES = 8,
    CACHE_LINE_BYTES = 64,
};

struct batch {
    ARRAY(struct sample) samples; /* each one's `stack` is how many of the addresses are its */
    index_array addresses;
    char apart[CACHE_LINE_BYTES];
};

/* The batches are a ring, which the worker goes round behind the reader. An empty one ends its work. */
struct stack_interner {
    size_t filling;
    pthread_t worker;
    bool has_worker;
    sem_t filled, emptied;
    struct batch batches[BATCHES];
    struct trace made;
};

static void intern_batch(struct stack_interner *interner, struct batch *batch) {
    trace_add_samples(&interner->made, batch->samples.items, batch->samples.count, batch->addresses.items);
    batch->samples.count = batch->addresses.count = 0;
}

static void *work(void *context) {
    struct stack_interner *interner = context;
    for (size_t at = 0;; at = (at + 1) % BATCHES) {
        RETRY_ON_EINTR(sem_wait(&interner->filled));
        if (!interner->batches[at].samples.count)
            return NULL;
        intern_batch(interner, &interner->batches[at]);
        sem_post(&interner->emptied);
    }
}

struct stack_interner *stack_interner_create(void) {
    struct stack_interner *interner = memory_zeroed(1, sizeof *interner);
    sem_init(&interner->filled, 0, 0);
    sem_init(&interner->emptied, 0, BATCHES - 1);
    interner->has_worker = pthread_create(&interner->worker, NULL, work, interner) == 0;
    return interner;
}

static void hand_over(struct stack_interner *interner) {
    if (!interner->has_worker) {
        intern_batch(interner, &interner->batches[interner->filling]);
        return;
    }
    sem_post(&interner->filled);
    RETRY_ON_EINTR(sem_wait(&interner->emptied));
    interner->filling = (interner->filling + 1) % BATCHES;
}

void stack_interner_add(struct stack_interner *interner, const struct sample *sample, const index_array *addresses) {
    struct batch *batch = &interner->batches[interner->filling];
    index_array *all = &batch->addresses;
    ARRAY_RESERVE(*all, all->count + addresses->count);
    memcpy(all->items + all->count, addresses->items, addresses->count * sizeof *all->items);
    all->count += addresses->count;
    ARRAY_PUSH(batch->samples,
               {sample->time, sample->weight, (uint32_t)addresses->count, sample->track, sample->count});
    if (all->count >= BATCH_ADDRESSES)
        hand_over(interner);
}

void stack_interner_finish(struct stack_interner *interner, struct trace *trace) {
    if (interner->batches[interner->filling].samples.count)
        hand_over(interner);
    sem_post(&interner->filled);
    if (interner->has_worker)
        pthread_join(interner->worker, NULL);
    trace_shrink(&interner->made);
    trace->stacks = interner->made.stacks;
    trace->samples = interner->made.samples;
    for (size_t at = 0; at < BATCHES; at++) {
        ARRAY_FREE(interner->batches[at].samples);
        ARRAY_FREE(interner->batches[at].addresses);
    }
    sem_destroy(&interner->filled);
    sem_destroy(&interner->emptied);
    free(interner);
}
