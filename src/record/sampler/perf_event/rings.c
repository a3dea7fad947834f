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
    PREFETCH_BYTES = 1024,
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
    if (memory == MAP_FAILED)
        return false;
    ring->control = memory;
    ring->data = (const uint8_t *)memory + getpagesize();
    return true;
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
    ARRAY_FREE(rings->heap);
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

/* The first `size` bytes at the tail. Records are aligned, so a header never wraps. */
static const uint8_t *ring_bytes(const struct rings *rings, const struct ring *ring, size_t size) {
    size_t offset = ring->tail & (rings->bytes - 1);
    size_t straight = rings->bytes - offset;
    if (size <= straight)
        return ring->data + offset;
    memcpy(rings->unwrapped, ring->data + offset, straight);
    memcpy(rings->unwrapped + straight, ring->data, size - straight);
    return rings->unwrapped;
}

static struct perf_event_header next_header(const struct rings *rings, const struct ring *ring) {
    struct perf_event_header header;
    memcpy(&header, ring_bytes(rings, ring, sizeof header), sizeof header);
    return header;
}

static uint64_t next_time(const struct rings *rings, const struct ring *ring, const struct perf_event_attr *layout) {
    struct perf_event_header header = next_header(rings, ring);
    size_t size = header.type == PERF_RECORD_SAMPLE ? LESSER(header.size, 64) : header.size;
    struct perf_record record = perf_record_at(ring_bytes(rings, ring, size), size, false);
    return perf_record_time(layout, record.type, &record.body);
}

static bool precedes(struct ring_turn first, struct ring_turn second) {
    return first.time != second.time ? first.time < second.time : first.ring < second.ring;
}

/* Puts `turn` in the heap at `at`, or below. */
static void sift_down(struct rings *rings, size_t at, struct ring_turn turn) {
    struct ring_turn *heap = rings->heap.items;
    for (size_t child; (child = 2 * at + 1) < rings->heap.count; at = child) {
        child += child + 1 < rings->heap.count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], turn))
            break;
        heap[at] = heap[child];
    }
    heap[at] = turn;
}

/* Another CPU wrote the records, and stack copies set them too far apart for the hardware to foresee. A sample's last
 * word says how much of its copy is real, and lies just before the next record. */
static void prefetch_after(const struct rings *rings, const struct ring *ring, size_t size) {
    for (size_t at = size - sizeof(uint64_t); at < size + LESSER(size, PREFETCH_BYTES); at += CACHE_LINE_BYTES)
        __builtin_prefetch(ring->data + ((ring->tail + at) & (rings->bytes - 1)));
}

/* What caused a record, such as the mapping that a sample lies in, was written before that record was. So once we have
 * seen a record, a second look at all rings finds its causes. That orders them with no copying and no delay. */
void rings_drain(struct rings *rings, const struct perf_event_attr *layout,
                 void (*consume)(void *context, const struct perf_record *record, int cpu), void *context) {
    ARRAY_EACH (ring, rings->each)
        ring->settled = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    rings->heap.count = 0;
    ARRAY_EACH (ring, rings->each) {
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        if (ring->tail != ring->head)
            ARRAY_PUSH(rings->heap, {next_time(rings, ring, layout), ring});
    }
    for (size_t at = rings->heap.count / 2; at--;)
        sift_down(rings, at, rings->heap.items[at]);
    while (rings->heap.count) {
        struct ring *ring = rings->heap.items[0].ring;
        if (ring->tail == ring->settled)
            return;
        size_t size = next_header(rings, ring).size;
        prefetch_after(rings, ring, size);
        struct perf_record record = perf_record_at(ring_bytes(rings, ring, size), size, false);
        consume(context, &record, ring->cpu);
        ring->tail += size;
        __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
        sift_down(rings, 0,
                  ring->tail != ring->head ? (struct ring_turn){next_time(rings, ring, layout), ring}
                                           : rings->heap.items[--rings->heap.count]);
    }
}
