/* Puts records in time order. perf writes them as long sorted runs, one from each CPU in turn, so the queue
 * stores them once, as they come, and merges the runs. All zeros is an empty queue. */
#pragma once

#include "core/base/array.h"

struct queued_record {
    uint64_t time;
    uint64_t offset; /* in the file */
    uint16_t type, misc;
    uint32_t size;
    uint8_t *body;
};

struct queue_block;

struct queue_run {
    uint64_t time;   /* of its first record */
    uint64_t number; /* records of equal time keep the file's order */
    struct queue_block *block;
    uint32_t at, count;
};

struct record_queue {
    size_t bytes; /* that its blocks and runs take */

    ARRAY(struct queue_run) heap;
    struct queue_run open; /* the run that is still growing */
    uint64_t last_time;
    struct queue_block *newest, *spent, *spare;
};

void record_queue_free(struct record_queue *queue);
/* Returns a record with `time` and `size` set, for the caller to fill in. `size` is below 64 KB. */
struct queued_record *record_queue_add(struct record_queue *queue, uint64_t time, size_t size);
/* Removes the earliest record, if that is no later than `limit`. */
const struct queued_record *record_queue_take(struct record_queue *queue, uint64_t limit);
/* Gives a list of the blocks that hold only removed records. Those stay good until it is given back for reuse. */
struct queue_block *record_queue_collect(struct record_queue *queue);
void record_queue_reuse(struct record_queue *queue, struct queue_block **spent);
