/* Reads files on a second CPU, ahead of the caller, which uses what was read and hears of the progress. A pipe is read
 * on the caller's own thread. */
#pragma once

#include "core/base/pipeline.h"
#include "record/formats/input.h"

enum {
    READ_AHEAD_BATCHES = 4,
    FEWEST_BYTES_FOR_A_THREAD = 1 << 19,
};

/* It starts as {inputs, count, read_all, use, context}. The first input's progress is told of them all. */
struct read_ahead {
    struct input *const *inputs;
    size_t count;
    void (*read_all)(void *context); /* fills batches, from the first on, and hands each over */
    void (*use)(void *context, size_t batch);
    void *context;

    struct pipeline pipeline;
    struct progress progress;
    uint64_t bytes, bytes_read[READ_AHEAD_BATCHES];
    atomic_bool is_cancelled;
};

/* After a cancel no more batches are used, and the first input has failed. */
void read_ahead_run(struct read_ahead *ahead);
/* For `read_all`. Gives the batch to fill next. */
size_t read_ahead_hand_over(struct read_ahead *ahead);
