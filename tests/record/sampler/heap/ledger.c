/* The ledger and the holdings that it tells, against a plain count of the same allocations. */
#include "record/sampler/heap/ledger.h"
#include "core/coarsen.h"
#include "core/holdings.h"
#include "support/support.h"

enum {
    STACKS = 4,
    SLOTS = 40,
};

struct bytes_by_stack {
    uint64_t each[STACKS], all;
};

static void expect_held(struct trace *trace, enum heap_event event, const struct bytes_by_stack *wanted) {
    struct bytes_by_stack found = {0};
    SAMPLES_EACH (sample, trace->samples)
        found.each[sample->stack] += trace->tracks.items[sample->track].event == event ? sample->weight : 0;
    cr_assert_arr_eq(found.each, wanted->each, sizeof found.each);
}

static void replay(uint64_t seed) {
    SCOPED(trace_free) struct trace trace;
    SCOPED(tracker_free) struct tracker tracker;
    trace_init(&trace);
    tracker_init(&tracker, &trace, NULL, ARCHITECTURE_X86_64);
    for (size_t event = 0; event < HEAP_EVENTS; event++)
        trace_add_event(&trace, heap_events[event].name, heap_events[event].unit, 1);
    SCOPED(ledgers_free) struct ledgers all = {&tracker};
    struct ledger ledger = {&all, 1};
    struct sampled_allocation slots[SLOTS] = {0};
    struct bytes_by_stack live = {0};
    struct bytes_by_stack peak = {0};
    for (uint64_t time = 1000; time < 1000000; time += 1000) {
        struct sampled_allocation *slot = &slots[random_below(&seed, SLOTS)];
        uint64_t change = -slot->size;
        if (slot->size) {
            ledger_release(&ledger, slot->time, time);
            slot->size = 0;
        } else {
            change = 1 + random_below(&seed, 1000);
            *slot = (struct sampled_allocation){time, change, 1, random_below(&seed, STACKS), 1, "main"};
            ledger_allocate(&ledger, slot);
        }
        live.each[slot->stack] += change;
        live.all += change;
        peak = live.all > peak.all ? live : peak;
        if (random_below(&seed, 10))
            continue;
        ledger_tell(&ledger);
        trace_apply_holdings(&trace);
        if (random_below(&seed, 10) == 0)
            trace_clear_samples(&trace);
        trace_coarsen(&trace, 64);
        expect_held(&trace, HEAP_EVENT_LIVE, &live);
        expect_held(&trace, HEAP_EVENT_PEAK, &peak);
    }
    ledger_close(&ledger, 1000000);
    ledgers_tell_size(&all, UINT64_MAX);
    uint64_t highest = 0;
    ARRAY_EACH (size, trace.heap_sizes)
        highest = GREATER(highest, size->bytes);
    cr_assert_eq(highest, peak.all);
    cr_assert_eq(ARRAY_LAST(trace.heap_sizes).bytes, 0);
}

Test(ledger, holds_what_is_live_and_what_was_at_the_peak) {
    for (uint64_t seed = 1; seed <= 20; seed++)
        replay(seed);
}
