/* Copies a live thread's stack, and unwinds the copy. */
#pragma once

#include "core/base/buffer.h"
#include "record/sampler/proc/thread_poller.h"

struct snapshot {
    struct registers registers;
    struct buffer stack; /* from the stack pointer up; its memory serves again */
    bool is_full;        /* the stack may go on */
};

struct snapshots {
    struct thread_poller *poller;
    struct unwinder *unwinder;
    uint32_t fixed_bytes;    /* the size of copy that the user chose, or 0 */
    struct map frame_depths; /* by address: host_frame_depth plus 1, or 0 where that fails */
    index_array addresses;
};

void snapshots_init(struct snapshots *snapshots, struct thread_poller *poller, const struct sampling *sampling);
void snapshots_free(struct snapshots *snapshots);

/* For a snapshot that has its registers. */
void snapshots_copy_stack(const struct snapshots *snapshots, const struct polled_thread *thread,
                          struct snapshot *snapshot);
/* The trace's stack for it. If that outgrew the copy, the thread's next copy is larger. */
uint32_t snapshots_unwind(struct snapshots *snapshots, struct polled_thread *thread, const struct snapshot *snapshot);
void snapshots_add_sample(struct snapshots *snapshots, const struct polled_thread *thread, uint32_t stack,
                          struct tracked_sample sample);
