#include "record/sampler/heap/ledger.h"

#include "record/sampler/heap/channel.h"

#include <math.h>

enum {
    /* A row of the heap's size lasts one part in this many of the time so far, so an hour takes some 20,000. */
    SIZE_RESOLUTION = 1000,
    SHORTEST_SIZE_NANOSECONDS = 10000,
};

const struct heap_event_row heap_events[HEAP_EVENTS] = {
    [HEAP_EVENT_BYTES] = {"alloc-bytes", UNIT_BYTES},
    [HEAP_EVENT_COUNT] = {"alloc-count", UNIT_COUNT},
    [HEAP_EVENT_PEAK] = {"peak-bytes", UNIT_BYTES},
    [HEAP_EVENT_LIVE] = {"live-bytes", UNIT_BYTES},
};

static uint64_t pending_end(const struct ledgers *all) {
    return all->pending.time +
           GREATER((all->pending.time - all->first_time) / SIZE_RESOLUTION, SHORTEST_SIZE_NANOSECONDS);
}

void ledgers_tell_size(struct ledgers *all, uint64_t now) {
    struct trace *trace = all->tracker->trace;
    if (!all->pending.time || now < pending_end(all))
        return;
    ARRAY_PUSH(trace->heap_sizes, all->pending);
    if (all->bytes != all->pending.bytes)
        ARRAY_PUSH(trace->heap_sizes, {pending_end(all), all->bytes});
    all->pending.time = 0;
}

static void set_size(struct ledgers *all, uint64_t time, uint64_t bytes) {
    const struct trace *trace = all->tracker->trace;
    all->first_time = all->first_time ? all->first_time : time;
    ledgers_tell_size(all, time);
    if (!all->pending.time)
        all->pending =
            (struct heap_size){GREATER(time, trace->heap_sizes.count ? ARRAY_LAST(trace->heap_sizes).time : 0)};
    all->pending.bytes = GREATER(all->pending.bytes, bytes);
    all->bytes = bytes;
}

void ledgers_free(struct ledgers *all) {
    pool_free(&all->thread_names);
}

/* Up or down at random, so that sums are unbiased. */
static uint64_t round_fairly(struct ledgers *all, double value) {
    all->random = all->random * 6364136223846793005U + 1442695040888963407U;
    return (uint64_t)(value + (double)(all->random >> 32) * 0x1p-32);
}

/* Rows of threads do not last, so the block's is found anew. */
static struct sample sample_of(const struct ledger *ledger, const struct sampled_block *block, enum heap_event event) {
    struct tracker *tracker = ledger->all->tracker;
    uint32_t space = tracker_task(tracker, ledger->pid, ledger->pid)->process->space;
    uint32_t thread = trace_add_thread(tracker->trace, ledger->pid, block->tid, space,
                                       pool_text(&ledger->all->thread_names, block->thread_name));
    return (struct sample){block->time, block->bytes, block->stack,
                           trace_add_track(tracker->trace, (struct track){thread, event}), 1};
}

static void begin_holding(struct ledger *ledger, const struct sampled_block *block, enum heap_event event) {
    ARRAY_PUSH(ledger->all->tracker->trace->holdings, {sample_of(ledger, block, event), event});
}

static void end_holding(struct ledger *ledger, const struct sampled_block *block, enum heap_event event) {
    ARRAY_PUSH(ledger->all->tracker->trace->holdings, {{block->time}, event, true});
}

static void set_peak(struct ledger *ledger, uint64_t time) {
    ARRAY_EACH (block, ledger->freed_since_peak)
        if (block->is_told_peak)
            end_holding(ledger, block, HEAP_EVENT_PEAK);
    ledger->freed_since_peak.count = 0;
    ledger->peak_bytes = ledger->bytes;
    ledger->peak_time = time;
}

/* A sample stands for 1 / p blocks, where p was its chance of being taken. */
void ledger_allocate(struct ledger *ledger, const struct sampled_allocation *allocation) {
    struct ledgers *all = ledger->all;
    double size = (double)allocation->size;
    bool is_alone = heap_is_always_sampled(allocation->size, allocation->interval);
    double blocks = is_alone ? 1 : -1 / expm1(-(size + 1) / (double)allocation->interval);
    struct sampled_block block = {allocation->time, is_alone ? allocation->size : round_fairly(all, blocks * size),
                                  allocation->stack, allocation->tid,
                                  pool_add(&all->thread_names, allocation->thread_name)};
    samples_add(&all->tracker->trace->samples, sample_of(ledger, &block, HEAP_EVENT_BYTES));
    struct sample count = sample_of(ledger, &block, HEAP_EVENT_COUNT);
    count.weight = round_fairly(all, blocks);
    samples_add(&all->tracker->trace->samples, count);

    map_put(&ledger->held_at_time, block.time, ARRAY_PUSH(ledger->held, block));
    ledger->bytes += block.bytes;
    ledger->has_news = true;
    if (ledger->bytes > ledger->peak_bytes)
        set_peak(ledger, block.time);
    set_size(all, block.time, all->bytes + block.bytes);
}

void ledger_release(struct ledger *ledger, uint64_t allocated_at, uint64_t time) {
    uint32_t at = map_get(&ledger->held_at_time, allocated_at);
    if (at == NONE)
        return;
    struct sampled_block block = ledger->held.items[at];
    ledger->held.items[at] = ledger->held.items[--ledger->held.count];
    map_put(&ledger->held_at_time, ledger->held.items[at].time, at);
    map_remove(&ledger->held_at_time, allocated_at);
    if (block.is_told_live)
        end_holding(ledger, &block, HEAP_EVENT_LIVE);
    if (block.time <= ledger->peak_time)
        ARRAY_PUSH(ledger->freed_since_peak, block);
    ledger->bytes -= block.bytes;
    set_size(ledger->all, time, ledger->all->bytes - block.bytes);
}

static void tell_peak(struct ledger *ledger, struct sampled_block *block) {
    if (block->is_told_peak || block->time > ledger->peak_time)
        return;
    begin_holding(ledger, block, HEAP_EVENT_PEAK);
    block->is_told_peak = true;
}

void ledger_tell(struct ledger *ledger) {
    if (!ledger->has_news)
        return;
    ledger->has_news = false;
    ARRAY_EACH (block, ledger->freed_since_peak)
        tell_peak(ledger, block);
    ARRAY_EACH (block, ledger->held) {
        tell_peak(ledger, block);
        if (!block->is_told_live)
            begin_holding(ledger, block, HEAP_EVENT_LIVE);
        block->is_told_live = true;
    }
}

void ledger_close(struct ledger *ledger, uint64_t time) {
    ledger_tell(ledger);
    if (time && ledger->bytes)
        set_size(ledger->all, time, ledger->all->bytes - ledger->bytes);
    ARRAY_FREE(ledger->held);
    ARRAY_FREE(ledger->freed_since_peak);
    map_free(&ledger->held_at_time);
}
