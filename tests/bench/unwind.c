/* Usage: bench-unwind FILE. Times warm unwinding of the stack copies in a perf.data: ours, and libunwind's steps. */
#include "support/replay.h"

#include <stdio.h>
#include <time.h>

enum {
    MOST_SAMPLES = 2000,
    /* A recorder unwinds a copy that it has just read, so each batch is brought into the CPU's cache first. */
    BATCH_SAMPLES = 25,
    REPEATS = 4,
};

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static size_t unwind_batch(struct replay *replay, size_t first, size_t stride, index_array *addresses) {
    size_t frames = 0;
    for (size_t at = first; at < LESSER(replay->samples.count, first + BATCH_SAMPLES * stride); at += stride) {
        enum unwind_end end = replay_unwind(replay, &replay->samples.items[at], addresses);
        frames += addresses->count - (end != UNWIND_COMPLETE);
    }
    return frames;
}

static double nanoseconds_a_frame(struct replay *replay) {
    SCOPED(index_array_free) index_array addresses = {0};
    size_t stride = 1 + replay->samples.count / MOST_SAMPLES;
    size_t frames = 0;
    double spent = 0;
    for (size_t first = 0; first < replay->samples.count; first += BATCH_SAMPLES * stride) {
        unwind_batch(replay, first, stride, &addresses);
        double began = cpu_nanoseconds();
        for (int repeat = 0; repeat < REPEATS; repeat++)
            frames += unwind_batch(replay, first, stride, &addresses);
        spent += cpu_nanoseconds() - began;
    }
    return spent / (double)frames;
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: bench-unwind FILE\n", stderr);
        return 2;
    }
    SCOPED(replay_close) struct replay replay;
    struct error error;
    if (!replay_open(&replay, arguments[1], &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    double ours = nanoseconds_a_frame(&replay);
    replay.unwinder.always_libunwind = true;
    printf("Unwinding, warm: %.0f ns a frame (libunwind, uncached: %.0f ns)\n", ours, nanoseconds_a_frame(&replay));
    return 0;
}
