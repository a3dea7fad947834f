/* Rings that the caller writes samples to, as the kernel would. It is all in the header, since a benchmark links none
 * of the tests' code. */
#pragma once

#include "record/sampler/perf_event/rings.h"

static const struct perf_event_attr simulated_layout = {.sample_type = PERF_SAMPLE_TIME};

static inline struct rings simulated_rings_create(int count, size_t bytes) {
    struct rings rings = {.bytes = bytes, .unwrapped = memory_allocate(bytes, 1)};
    for (int cpu = 0; cpu < count; cpu++) {
        struct perf_event_mmap_page *control = memory_zeroed(1, sizeof *control + bytes);
        ARRAY_PUSH(rings.each, {cpu, -1, control, (const uint8_t *)(control + 1)});
    }
    return rings;
}

static inline void simulated_rings_free(struct rings *rings) {
    ARRAY_EACH (ring, rings->each)
        free(ring->control);
    ARRAY_FREE(rings->each);
    ARRAY_FREE(rings->heap);
    free(rings->unwrapped);
}

/* The sample's body is its time, `words` times over. False if the ring has no room. */
static inline bool simulated_rings_write(struct rings *rings, size_t cpu, uint64_t time, size_t words) {
    struct perf_event_mmap_page *control = rings->each.items[cpu].control;
    struct perf_event_header header = {PERF_RECORD_SAMPLE, 0, (uint16_t)(8 + 8 * words)};
    if (control->data_head + header.size - control->data_tail > rings->bytes)
        return false;
    for (size_t at = 0; at <= words; at++, control->data_head += 8)
        memcpy((uint8_t *)(control + 1) + (control->data_head & (rings->bytes - 1)), at ? (void *)&time : &header, 8);
    return true;
}
