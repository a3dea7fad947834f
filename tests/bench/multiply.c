/* Makes a recording of many threads, each sampled at about 1,000 Hz, by drawing stacks at random from a real one.
 * Usage: bench-multiply RECORDING SAMPLES THREADS >LARGER */
#include "core/base/clock.h"
#include "core/profile.h"
#include "record/formats/load.h"
#include "record/formats/native/file.h"

#include <stdio.h>
#include <unistd.h>

enum {
    JITTER = 1 << 16, /* nanoseconds */
};

int main(int count, char **arguments) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    struct error error = {.text = "Usage: bench-multiply RECORDING SAMPLES THREADS >LARGER"};
    if (count != 4 || !load_profile(arguments + 1, 1, &(struct load_options){0}, &profile, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    struct trace *trace = &profile.trace;
    SCOPED(index_array_free) index_array stacks = {0};
    SAMPLES_EACH (sample, trace->samples)
        ARRAY_PUSH(stacks, sample->stack);
    trace_clear_samples(trace);
    SCOPED(index_array_free) index_array tracks = {0};
    for (int32_t tid = (int32_t)strtol(arguments[3], NULL, 10); tid > 0; tid--)
        ARRAY_PUSH(tracks, trace_add_track(trace, (struct track){trace_add_thread(trace, 1, tid, NONE, "worker")}));
    for (uint64_t at = 0, end = strtoull(arguments[2], NULL, 10); stacks.count && tracks.count && at < end; at++) {
        uint64_t time = SECOND + at * MILLISECOND / tracks.count + hash_pair(at, 1) % JITTER;
        samples_add(&trace->samples, (struct sample){time, MILLISECOND, stacks.items[hash_pair(at, 2) % stacks.count],
                                                     tracks.items[at % tracks.count], 1});
    }
    fprintf(stderr, "%zu samples of %zu stacks\n", trace->samples.count, trace->stacks.count);
    return !native_write_profile(&profile, STDOUT_FILENO);
}
