#include "record/sampler/perf_event/rings.h"

#include "core/base/clock.h"
#include "record/process/procfs.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGEST_RECORD = 1 << 16,
};

int perf_event_open_on(struct perf_event_attr *attributes, int target, int cpu, unsigned long flags) {
    attributes->size = PERF_ATTR_SIZE_VER5;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, attributes, target, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

static void unmap_rings(struct rings *rings) {
    ARRAY_EACH (ring, rings->each) {
        if (ring->control)
            munmap(ring->control, (size_t)getpagesize() + rings->bytes);
        descriptor_close(&ring->descriptor);
    }
    rings->each.count = 0;
}

static index_array list_online_cpus(void) {
    index_array cpus = procfs_read_list("/sys/devices/system/cpu/online");
    for (long left = cpus.count ? 0 : sysconf(_SC_NPROCESSORS_ONLN); left > 0; left--)
        ARRAY_PUSH(cpus, (uint32_t)cpus.count);
    return cpus;
}

static bool map_ring(struct rings *rings, int cpu) {
    struct perf_event_attr idle = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)(rings->bytes / 4),
    };
    ARRAY_PUSH(rings->each, {.cpu = cpu, .descriptor = perf_event_open_on(&idle, 0, cpu, 0)});
    struct ring *ring = &ARRAY_LAST(rings->each);
    if (ring->descriptor < 0)
        return false;
    void *memory =
        mmap(NULL, (size_t)getpagesize() + rings->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
    ring->control = memory == MAP_FAILED ? NULL : memory;
    return ring->control != NULL;
}

bool rings_open(struct rings *rings, size_t wanted_bytes, size_t least_bytes, struct error *error) {
    *rings = (struct rings){.unwrapped = memory_allocate(LARGEST_RECORD, 1)};
    SCOPED(index_array_free) index_array cpus = list_online_cpus();
    int reason = 0;
    for (rings->bytes = GREATER(wanted_bytes, least_bytes); rings->bytes >= least_bytes; rings->bytes /= 2) {
        size_t mapped = 0;
        while (mapped < cpus.count && map_ring(rings, (int)cpus.items[mapped]))
            mapped++;
        if (mapped == cpus.count)
            return true;
        reason = errno;
        unmap_rings(rings);
    }
    return FAIL(
        error,
        "cannot map a %zu KB sample buffer for each of %zu CPUs: %s. They count against the "
        "locked-memory limit: raise it with ulimit -l, stop other profilers, or copy less with --call-graph dwarf,8192",
        least_bytes / 1024, cpus.count, strerror(reason));
}

void rings_close(struct rings *rings) {
    unmap_rings(rings);
    ARRAY_FREE(rings->each);
    if (rings->unwrapped)
        explicit_bzero(rings->unwrapped, LARGEST_RECORD);
    free(rings->unwrapped);
    rings->unwrapped = NULL;
}

void rings_wait(const struct rings *rings, int other, uint64_t nanoseconds) {
    OWNED struct pollfd *watched = memory_zeroed(rings->each.count + 1, sizeof *watched);
    for (size_t at = 0; at < rings->each.count; at++)
        watched[at] = (struct pollfd){.fd = rings->each.items[at].descriptor, .events = POLLIN};
    watched[rings->each.count].fd = other;
    struct timespec timeout = clock_timespec(nanoseconds);
    ppoll(watched, rings->each.count + 1, &timeout, NULL);
}

static const uint8_t *ring_data(const struct ring *ring) {
    return (const uint8_t *)ring->control + getpagesize();
}

/* The first `size` bytes at the tail. Records are aligned, so a header never wraps. */
static const uint8_t *ring_bytes(const struct rings *rings, const struct ring *ring, size_t size) {
    size_t offset = ring->tail & (rings->bytes - 1);
    size_t straight = rings->bytes - offset;
    if (size <= straight)
        return ring_data(ring) + offset;
    memcpy(rings->unwrapped, ring_data(ring) + offset, straight);
    memcpy(rings->unwrapped + straight, ring_data(ring), size - straight);
    return rings->unwrapped;
}

static struct perf_event_header next_header(const struct rings *rings, const struct ring *ring) {
    struct perf_event_header header;
    memcpy(&header, ring_bytes(rings, ring, sizeof header), sizeof header);
    return header;
}

static void read_next_time(const struct rings *rings, struct ring *ring, const struct perf_event_attr *layout) {
    if (ring->tail == ring->head)
        return;
    struct perf_event_header header = next_header(rings, ring);
    size_t size = header.type == PERF_RECORD_SAMPLE ? LESSER(header.size, 64) : header.size;
    struct perf_record record = perf_record_at(ring_bytes(rings, ring, size), size, false);
    ring->next_time = perf_record_time(layout, record.type, record.body);
}

/* What caused a record, such as the mapping that a sample lies in, was written before that record was. So once we have
 * seen a record, a second look at all rings finds its causes. That orders them with no copying and no delay. */
void rings_drain(struct rings *rings, const struct perf_event_attr *layout,
                 void (*consume)(void *context, const struct perf_record *record, int cpu), void *context) {
    ARRAY_EACH (ring, rings->each)
        ring->settled = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    ARRAY_EACH (ring, rings->each) {
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        read_next_time(rings, ring, layout);
    }
    for (;;) {
        struct ring *earliest = NULL;
        ARRAY_EACH (ring, rings->each)
            if (ring->tail != ring->head && (!earliest || ring->next_time < earliest->next_time))
                earliest = ring;
        if (!earliest || earliest->tail == earliest->settled)
            return;
        size_t size = next_header(rings, earliest).size;
        struct perf_record record = perf_record_at(ring_bytes(rings, earliest, size), size, false);
        consume(context, &record, earliest->cpu);
        earliest->tail += size;
        __atomic_store_n(&earliest->control->data_tail, earliest->tail, __ATOMIC_RELEASE);
        read_next_time(rings, earliest, layout);
    }
}
