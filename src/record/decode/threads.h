/* What the decoder remembers of a thread from one record to the next. Most recordings need none of it. */
#pragma once

#include "core/base/buffer.h"
#include "record/decode/state.h"

/* The thread's previous LBR stack. */
struct branch_history {
    struct buffer branches;
    uint64_t index;
    uint32_t space;
    index_array older; /* what was stitched to it */
};

/* A sample whose user part the kernel gives later, as the thread returns to user space. */
struct waiting_sample {
    uint32_t source;
    int32_t pid;
    uint16_t misc;
    uint64_t ip;
    struct tracked_sample charge;
    size_t chain_size;
};

struct perf_thread {
    int32_t tid;
    struct branch_history history;

    uint64_t cookie; /* names the entry to the kernel that the rest is of */
    ARRAY(struct waiting_sample) waiting;
    struct buffer kernel_parts; /* their chains, one after another */
    struct buffer user_part;
    bool has_user_part;
};

/* Finds or makes it. The pointer holds until the next thread is made or ended. */
struct perf_thread *perf_thread_of(struct perf_decoder *decoder, int32_t tid);
/* Adds the samples that still wait, as truncated, and forgets the thread if it is known. */
void perf_thread_end(struct perf_decoder *decoder, int32_t tid);
void perf_thread_free(struct perf_thread *thread);

/* If the sample's user part is deferred, takes the sample over and returns true. */
bool perf_thread_defer(struct perf_decoder *decoder, const struct perf_source *source, const struct perf_sample *sample,
                       const struct tracked_sample *charge);
/* Takes the record that brings a deferred user part. False if it is malformed. */
bool perf_thread_resume(struct perf_decoder *decoder, const struct perf_record *record);
