#include "support/simulated_rings.h"
#include "support/support.h"

struct arrivals {
    index_array cpu_at_time;
    uint64_t next;
};

static void check_order(void *context, const struct perf_record *record, int cpu) {
    struct arrivals *arrivals = context;
    cr_assert(record->body.size && cpu == (int)arrivals->cpu_at_time.items[arrivals->next]);
    for (struct reader body = record->body; reader_left(&body);)
        if (reader_u64(&body) != arrivals->next)
            cr_assert_fail("record %zu is not whole, or out of turn", (size_t)arrivals->next);
    arrivals->next++;
}

Test(rings, any_number_are_merged_in_time_order) {
    uint64_t seed = 1;
    for (uint32_t count = 1; count < 400; count += 1 + count / 2) {
        SCOPED(simulated_rings_free) struct rings rings = simulated_rings_create((int)count, 256);
        struct arrivals arrivals = {0};
        for (int round = 0; round < 12; round++) {
            for (uint32_t left = random_below(&seed, 4 * count); left; left--) {
                uint32_t cpu = random_below(&seed, count);
                if (simulated_rings_write(&rings, cpu, arrivals.cpu_at_time.count, 1 + random_below(&seed, 12)))
                    ARRAY_PUSH(arrivals.cpu_at_time, cpu);
            }
            rings_drain(&rings, &simulated_layout, check_order, &arrivals);
            cr_assert_eq(arrivals.next, arrivals.cpu_at_time.count);
        }
        ARRAY_FREE(arrivals.cpu_at_time);
    }
}
