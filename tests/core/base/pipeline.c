#include "core/base/pipeline.h"
#include "support/support.h"

enum {
    BATCHES = 3,
    NUMBERS = 5000,
};

struct relay {
    struct pipeline pipeline;
    size_t batches[BATCHES];
    size_t in_order, missed_by_a_drain;
};

static void use_number(void *context, size_t batch) {
    struct relay *relay = context;
    relay->in_order += relay->batches[batch] == relay->in_order;
}

static void fill_numbers(void *context) {
    struct relay *relay = context;
    for (size_t number = 0; number < NUMBERS; number++) {
        if (number % 101 == 0) {
            pipeline_drain(&relay->pipeline);
            relay->missed_by_a_drain += number - relay->in_order;
        }
        relay->batches[relay->pipeline.filling] = number;
        pipeline_hand_over(&relay->pipeline);
    }
}

Test(pipeline, every_batch_is_used_in_order_whichever_side_the_caller_takes) {
    for (int caller_fills = 0; caller_fills < 2; caller_fills++) {
        struct relay relay = {{BATCHES, use_number, &relay}};
        if (caller_fills) {
            pipeline_start(&relay.pipeline);
            fill_numbers(&relay);
            pipeline_finish(&relay.pipeline);
        } else {
            pipeline_run(&relay.pipeline, fill_numbers);
        }
        cr_assert(relay.in_order == NUMBERS && !relay.missed_by_a_drain);
    }
}
