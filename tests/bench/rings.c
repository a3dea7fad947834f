/* Times the merging of simulated rings, whose CPUs all sample at one rate, a little out of step. */
#include "core/base/clock.h"
#include "support/simulated_rings.h"

#include <stdio.h>

enum {
    RECORDS = 1 << 22,
    RING_BYTES = 1 << 14,
    SAMPLE_WORDS = 15,
    PERIOD = 1 << 20,
};

static void count_record(void *count, const struct perf_record *record, int cpu) {
    (void)record, (void)cpu;
    ++*(size_t *)count;
}

static double nanoseconds_a_record(int cpus) {
    SCOPED(simulated_rings_free) struct rings rings = simulated_rings_create(cpus, RING_BYTES);
    size_t records = 0;
    uint64_t spent = 0;
    for (uint64_t tick = 0; records < RECORDS; tick++) {
        bool has_room = true;
        for (uint32_t cpu = 0; cpu < (uint32_t)cpus; cpu++)
            has_room &= simulated_rings_write(&rings, cpu, tick * PERIOD + hash_pair(tick, cpu) % PERIOD, SAMPLE_WORDS);
        if (has_room)
            continue;
        uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
        rings_drain(&rings, &simulated_layout, count_record, &records);
        spent += clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    }
    return (double)spent / (double)records;
}

int main(void) {
    for (int cpus = 4; cpus <= 256; cpus *= 8)
        printf("Merging %d rings: %.0f ns a record\n", cpus, nanoseconds_a_record(cpus));
    return 0;
}
