#include "record/formats/perf_data/queue.h"
#include "support/support.h"

/* Each record's offset is its number, and its bytes are that number's lowest. */
static size_t take_in_order(struct record_queue *queue, uint64_t limit) {
    size_t count = 0;
    struct queued_record last = {0};
    for (const struct queued_record *record; (record = record_queue_take(queue, limit)); last = *record, count++)
        if (record->time > limit || record->time < last.time ||
            (record->time == last.time && record->offset < last.offset) || record->body[0] != (uint8_t)record->offset ||
            record->body[record->size - 1] != (uint8_t)record->offset)
            cr_assert_fail("record %zu is out of order or spoiled", (size_t)record->offset);
    return count;
}

Test(record_queue, gives_back_everything_in_order_and_reuses_its_memory) {
    SCOPED(record_queue_free) struct record_queue queue = {0};
    uint64_t state = 1;
    size_t added = 0;
    size_t taken = 0;
    for (uint64_t round = 1; round <= 200; round++) {
        for (int run = 0; run < 5; run++) {
            uint64_t time = 1000 * round;
            for (uint32_t left = random_below(&state, 100); left; left--, added++) {
                size_t size = 1 + random_below(&state, random_below(&state, 50) ? 200 : 65000);
                struct queued_record *record = record_queue_add(&queue, time += random_below(&state, 20), size);
                record->offset = added;
                memset(record->body, (uint8_t)added, size);
            }
        }
        taken += take_in_order(&queue, 1000 * round + 300);
        record_queue_reuse(&queue, &queue.spent);
        cr_assert(queue.bytes < 8 << 20);
    }
    cr_assert(taken < added && taken + take_in_order(&queue, UINT64_MAX) == added);
}
