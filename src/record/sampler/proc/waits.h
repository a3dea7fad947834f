/* The part of --wall that both samplers share: the time in which threads do not run. A blocked thread is read where it
 * lies, and never woken. */
#pragma once

#include "record/sampler/proc/snapshots.h"

#define WALL_EVENT_NAME "wall-clock"

struct waits {
    struct snapshots *snapshots;
    uint32_t event;
    bool kernel_is_unsampled; /* CPU time that no sample stands for is then counted too, without a stack */
    struct snapshot snapshot;
};

void waits_free(struct waits *waits);

/* Call it after each poll of the poller. */
void waits_account(struct waits *waits);
/* Tells of a sample on the CPU. Its stack may be NONE, and come later with no weight. */
void waits_note_sample(struct waits *waits, int32_t tid, uint32_t stack, uint64_t weight);
/* Takes a last poll, and adds the waits that still last. */
void waits_finish(struct waits *waits);
