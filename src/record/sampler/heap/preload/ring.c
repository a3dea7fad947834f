#include "record/sampler/heap/preload/ring.h"

#include "core/base/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* A lost allocation is only missing, but a lost free looks like a leak. So allocations leave some room. */
    ALLOCATIONS_BYTES = HEAP_RING_BYTES / 4 * 3,
    REWIND_BYTES = 1 << 16,
    NAP_NANOSECONDS = 1000000,
    MOST_NAPS = 1000,
    LOCK_PATIENCE_SECONDS = 2,
};

struct heap_channel *ring_attach(void) {
    char *text = getenv(HEAP_VARIABLE);
    uint64_t numbers[2] = {0, 0};
    for (size_t at = 0; text && *text && at < COUNT_OF(numbers); text++)
        if (*text == ':')
            at++;
        else
            numbers[at] = numbers[at] * 10 + (uint64_t)(*text - '0');
    struct heap_channel *channel = text ? shmat((int)numbers[0], NULL, 0) : NULL;
    if (!channel || (intptr_t)channel == -1)
        return NULL;
    if (channel->cookie == numbers[1] && !channel->is_closed)
        return channel;
    shmdt(channel);
    return NULL;
}

static uint64_t progress_of(const struct heap_channel *channel) {
    return channel->head + channel->tail + 1;
}

/* The holder may have been stopped, or have jumped out of a signal handler. */
bool ring_lock(struct heap_channel *channel) {
    int outcome = pthread_mutex_trylock(&channel->lock);
    while (outcome == EBUSY || outcome == ETIMEDOUT) {
        uint64_t progress = progress_of(channel);
        if (channel->stalled_lock == progress || channel->is_closed)
            return false;
        struct timespec deadline = clock_timespec(clock_read(CLOCK_REALTIME) + LOCK_PATIENCE_SECONDS * SECOND);
        outcome = pthread_mutex_timedlock(&channel->lock, &deadline);
        if (outcome == ETIMEDOUT)
            channel->stalled_lock = progress;
    }
    if (outcome == EOWNERDEAD) /* what it was writing lies beyond the head */
        outcome = pthread_mutex_consistent(&channel->lock);
    return outcome == 0;
}

void ring_unlock(struct heap_channel *channel) {
    pthread_mutex_unlock(&channel->lock);
}

/* False if the tail has not moved. libc's own nanosleep would be a cancellation point. */
static bool wait_for_recorder(struct heap_channel *channel, uint64_t tail) {
    if (channel->stalled_ring == tail + 1)
        return false;
    for (int naps = 0; naps < MOST_NAPS && !channel->is_closed; naps++) {
        if (channel->tail != tail)
            return true;
        syscall(SYS_nanosleep, &(struct timespec){0, NAP_NANOSECONDS}, NULL);
        if (kill(channel->recorder, 0) != 0 && errno == ESRCH)
            channel->is_closed = true;
    }
    channel->stalled_ring = tail + 1;
    return false;
}

static struct heap_record *record_at(struct heap_channel *channel, uint64_t position) {
    return (struct heap_record *)(void *)(channel->ring + position % HEAP_RING_BYTES);
}

struct heap_record *ring_reserve(struct heap_channel *channel, struct heap_record record, size_t size) {
    uint64_t span = heap_record_span(sizeof record + size);
    uint64_t most = record.kind == HEAP_ALLOCATION ? ALLOCATIONS_BYTES : HEAP_RING_BYTES;
    uint64_t head;
    uint64_t padding;
    for (;;) {
        uint64_t tail = channel->tail;
        head = channel->head;
        head = GREATER(head, tail);
        uint64_t rest = HEAP_RING_BYTES - head % HEAP_RING_BYTES;
        if (head == tail && rest < HEAP_RING_BYTES - REWIND_BYTES) { /* so that few pages are ever touched */
            channel->tail = head + rest;
            continue;
        }
        padding = span > rest ? rest : 0;
        if (head + padding + span - tail <= most)
            break;
        if (!wait_for_recorder(channel, tail))
            return NULL;
    }
    if (padding)
        *record_at(channel, head) = (struct heap_record){HEAP_PADDING, (uint32_t)padding};
    channel->head = head + padding;
    uint64_t now = clock_now();
    record.time = channel->last_time = GREATER(now, channel->last_time + 1);
    *record_at(channel, head + padding) = record;
    return record_at(channel, head + padding);
}

void ring_commit(struct heap_channel *channel, struct heap_record *record, size_t size) {
    record->size = (uint32_t)(sizeof *record + size);
    channel->head += heap_record_span(record->size);
}

bool ring_send(struct heap_channel *channel, struct heap_record record, const void *bytes, size_t size) {
    struct heap_record *reserved = ring_reserve(channel, record, size);
    if (!reserved)
        return false;
    if (size)
        memcpy(reserved + 1, bytes, size);
    ring_commit(channel, reserved, size);
    return true;
}
