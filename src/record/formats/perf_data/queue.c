#include "record/formats/perf_data/queue.h"

enum {
    BLOCK_BYTES = HUGE_PAGE_BYTES - 16, /* with its header, one huge page */
    PREFETCH_BYTES = 512,
};

struct queue_block {
    struct queue_block *next; /* the one that was filled after it, or the next spent or spare one */
    uint32_t used, records;
    _Alignas(struct queued_record) uint8_t bytes[BLOCK_BYTES];
};

static uint32_t room_for(size_t size) {
    return (uint32_t)(sizeof(struct queued_record) + (size + 7) / 8 * 8);
}

static struct queued_record *record_at(struct queue_block *block, uint32_t at) {
    return (struct queued_record *)(block->bytes + at);
}

static void retire(struct record_queue *queue, struct queue_block *block) {
    block->next = queue->spent;
    queue->spent = block;
    queue->bytes -= sizeof *block;
}

static void add_block(struct record_queue *queue) {
    struct queue_block *full = queue->newest;
    struct queue_block *block = queue->spare;
    if (block)
        queue->spare = block->next;
    else
        block = memory_allocate(1, sizeof *block);
    block->used = block->records = 0;
    queue->newest = block;
    queue->bytes += sizeof *block;
    if (full && full->records)
        full->next = block;
    else if (full)
        retire(queue, full);
}

static bool precedes(const struct queue_run *first, const struct queue_run *second) {
    return first->time != second->time ? first->time < second->time : first->number < second->number;
}

static void close_run(struct record_queue *queue) {
    size_t at = ARRAY_PUSH(queue->heap, queue->open);
    struct queue_run *runs = queue->heap.items;
    for (; at && precedes(&queue->open, &runs[(at - 1) / 2]); at = (at - 1) / 2)
        runs[at] = runs[(at - 1) / 2];
    runs[at] = queue->open;
    queue->open.count = 0;
    queue->bytes += sizeof *runs;
}

static void sink_first(struct record_queue *queue) {
    struct queue_run *runs = queue->heap.items;
    for (size_t at = 0, child; (child = 2 * at + 1) < queue->heap.count; at = child) {
        child += child + 1 < queue->heap.count && precedes(&runs[child + 1], &runs[child]);
        if (!precedes(&runs[child], &runs[at]))
            break;
        struct queue_run parent = runs[at];
        runs[at] = runs[child];
        runs[child] = parent;
    }
}

struct queued_record *record_queue_add(struct record_queue *queue, uint64_t time, size_t size) {
    if (queue->open.count && time < queue->last_time)
        close_run(queue);
    if (!queue->newest || queue->newest->used + room_for(size) > BLOCK_BYTES)
        add_block(queue);
    struct queue_block *block = queue->newest;
    if (!queue->open.count)
        queue->open = (struct queue_run){time, queue->open.number + 1, block, block->used, 0};
    struct queued_record *record = record_at(block, block->used);
    record->time = queue->last_time = time;
    record->size = (uint32_t)size;
    block->used += room_for(size);
    block->records++;
    queue->open.count++;
    return record;
}

const struct queued_record *record_queue_take(struct record_queue *queue, uint64_t limit) {
    if (queue->open.count)
        close_run(queue);
    if (!queue->heap.count || queue->heap.items[0].time > limit)
        return NULL;
    struct queue_run *run = queue->heap.items;
    struct queue_block *block = run->block;
    const struct queued_record *record = record_at(block, run->at);
    if (--run->count) {
        run->at += room_for(record->size);
        if (run->at == block->used)
            run->block = block->next, run->at = 0;
        /* A round is too large for the CPU's cache. */
        for (uint32_t ahead = 0; ahead < 4 * CACHE_LINE_BYTES; ahead += CACHE_LINE_BYTES)
            __builtin_prefetch(run->block->bytes + LESSER(run->at + PREFETCH_BYTES + ahead, BLOCK_BYTES));
        run->time = record_at(run->block, run->at)->time;
    } else {
        *run = queue->heap.items[--queue->heap.count];
        queue->bytes -= sizeof *run;
    }
    sink_first(queue);
    if (!--block->records && block != queue->newest)
        retire(queue, block);
    return record;
}

struct queue_block *record_queue_collect(struct record_queue *queue) {
    struct queue_block *spent = queue->spent;
    queue->spent = NULL;
    return spent;
}

void record_queue_reuse(struct record_queue *queue, struct queue_block **spent) {
    for (struct queue_block *block; (block = *spent); queue->spare = block) {
        *spent = block->next;
        block->next = queue->spare;
    }
}

void record_queue_free(struct record_queue *queue) {
    while (record_queue_take(queue, UINT64_MAX))
        continue;
    record_queue_reuse(queue, &queue->spent);
    free(queue->newest);
    for (struct queue_block *block = queue->spare, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    ARRAY_FREE(queue->heap);
}
