/* Chooses the allocations to sample, and tells the recorder of them and of their process. Nothing here changes errno,
 * allocates, or is a cancellation point. */
#pragma once

#include "record/sampler/heap/channel.h"
#include "record/sampler/heap/preload/blocks.h"

#include <link.h>

#define EXPORTED __attribute__((visibility("default")))

struct thread_sampling {
    /* The bytes to go before the next sample are the sum of these. The first is kept below the interval, so that one
     * comparison catches a large block too. */
    size_t left, deferred;
    uint64_t interval; /* 0 before the first draw */
    uint64_t random;
    uint64_t slow_calls;
    bool is_busy; /* within this library, which a signal handler may enter again */
};

extern __attribute__((visibility("hidden"))) _Thread_local struct thread_sampling this_thread;
/* What the loader keeps for debuggers. musl's has another name. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-redundant-declaration)
extern struct r_debug _r_debug __attribute__((weak));
extern __attribute__((visibility("hidden"))) const volatile struct r_debug *sampling_loader;

/* While it is true, an allocation takes sampling_count. dlopen calls calloc once it has mapped everything. */
static inline bool sampling_is_loading(void) {
    return sampling_loader->r_state != RT_CONSISTENT;
}

/* Counts an allocation, unless it takes sampling_count. */
static inline bool sampling_skips(size_t size) {
    if (__builtin_expect(size >= this_thread.left, false))
        return false;
    this_thread.left -= size + 1;
    return true;
}

/* It changes whenever this thread counts an allocation. */
static inline uint64_t sampling_mark(void) {
    return this_thread.left + (this_thread.slow_calls << 48);
}

/* Joins the recording if there is one, and it has not yet. */
void sampling_start(void);
/* `address` is NULL if the allocation failed. */
void sampling_count(const void *address, size_t size);
/* As blocks_take. */
struct block *sampling_take(const void *address);
/* Reports a taken block as freed, and removes it. */
void sampling_release(struct block *block, const void *address);
/* Sends a record that is not about this heap. */
void sampling_tell(struct heap_record record, const void *bytes, size_t size);
