#include "record/formats/perf_data/queue.h"

enum {
    BLOCK_BYTES = HUGE_PAGE_BYTES,
};

/* Records fill it from the front and their bodies from the back, so that merging reads no body. */
struct queue_block {
    struct queue_block *next; /* the one that was filled after it, or the next spent or spare one */
    uint8_t *bodies;
    uint32_t added, left;
    struct queued_record records[];
};

static bool has_room(const struct queue_block *block, size_t size) {
    return block &&
           (size_t)(block->bodies - (const uint8_t *)&block->records[block->added]) >= size + sizeof *block->records;
}

static void retire(struct record_queue *queue, struct queue_block *block) {
    block->next = queue->spent;
    queue->spent = block;
    queue->bytes -= BLOCK_BYTES;
}

static void add_block(struct record_queue *queue) {
    struct queue_block *full = queue->newest;
    struct queue_block *block = queue->spare;
    if (block)
        queue->spare = block->next;
    else
        block = memory_allocate(1, BLOCK_BYTES);
    *block = (struct queue_block){.bodies = (uint8_t *)block + BLOCK_BYTES};
    queue->newest = block;
    queue->bytes += BLOCK_BYTES;
    if (full && full->left)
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
    if (!has_room(queue->newest, size))
        add_block(queue);
    struct queue_block *block = queue->newest;
    if (!queue->open.count)
        queue->open = (struct queue_run){time, queue->open.number + 1, block, block->added, 0};
    struct queued_record *record = &block->records[block->added++];
    record->time = queue->last_time = time;
    record->size = (uint32_t)size;
    record->body = block->bodies -= size;
    block->left++;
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
    const struct queued_record *record = &block->records[run->at];
    if (--run->count) {
        if (++run->at == block->added)
            run->block = block->next, run->at = 0;
        run->time = run->block->records[run->at].time;
    } else {
        *run = queue->heap.items[--queue->heap.count];
        queue->bytes -= sizeof *run;
    }
    sink_first(queue);
    if (!--block->left && block != queue->newest)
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
