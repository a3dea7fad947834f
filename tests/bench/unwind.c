/* Usage: bench-unwind FILE. Times warm unwinding of the stack copies in a perf.data: ours, and libunwind's steps. */
#include "support/replay.h"

#include <stdio.h>
#include <time.h>

enum {
    PASSES = 5,
    /* A recorder unwinds a copy while it is in the processor's cache, so each is unwound several times running. */
    REPEATS = 4,
    MOST_SAMPLES = 2000,
};

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double nanoseconds_a_frame(struct replay *replay) {
    SCOPED(index_array_free) index_array addresses = {0};
    double best = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        size_t frames = 0;
        double began = cpu_nanoseconds();
        for (size_t at = 0; at < replay->samples.count; at += 1 + replay->samples.count / MOST_SAMPLES) {
            for (int repeat = 0; repeat < REPEATS; repeat++) {
                enum unwind_end end = replay_unwind(replay, &replay->samples.items[at], &addresses);
                frames += addresses.count - (end != UNWIND_COMPLETE);
            }
        }
        double each = (cpu_nanoseconds() - began) / (double)frames;
        best = pass ? LESSER(best, each) : each;
    }
    return best;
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
    replay.unwinder.always_general = true;
    printf("Unwinding, warm: %.0f ns a frame (libunwind, uncached: %.0f ns)\n", ours, nanoseconds_a_frame(&replay));
    return 0;
}
