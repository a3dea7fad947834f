/* Unwinds the stack of a polled thread, and adds it as a sample. */
#pragma once

#include "record/sampler/proc/thread_poller.h"
#include "record/unwind/truncations.h"

struct snapshot {
    struct stack_copy copy;
    uint64_t blocked_at; /* a blocked thread's count of timeslices, or 0. While that holds, more of it can be read. */
};

struct snapshots {
    struct thread_poller *poller;
    struct unwinder *unwinder;
    struct truncations *truncations;
    uint32_t fixed_bytes;    /* the size of copy that the user chose, or 0 */
    struct map frame_depths; /* by address: host_frame_depth plus 1, or 0 where that fails */
    index_array addresses;
    struct buffer fetched;
};

void snapshots_init(struct snapshots *snapshots, struct thread_poller *poller, const struct sampling *sampling,
                    struct truncations *truncations);
void snapshots_free(struct snapshots *snapshots);

/* The trace's stack for it. */
uint32_t snapshots_unwind(struct snapshots *snapshots, struct polled_thread *thread, const struct snapshot *snapshot);
void snapshots_add_sample(struct snapshots *snapshots, const struct polled_thread *thread, uint32_t stack,
                          struct tracked_sample sample);
