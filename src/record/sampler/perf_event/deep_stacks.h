/* Whole stacks for threads that outgrow the kernel's stack copy. Such a thread is sampled by the tracer instead, and
 * the kernel's samples of it are withheld: dropped once the tracer's have come, and added as they are if those do not.
 * No stack is ever put together from two moments. */
#pragma once

#include "record/decode/decoder.h"
#include "record/sampler/perf_event/tracer.h"
#include "record/sampler/sampler.h"

struct deep_thread;

struct deep_stacks {
    const struct sampling *sampling;
    struct perf_decoder *decoder;
    bool is_possible;
    uint64_t cpu_count;
    struct tracer *tracer; /* NULL while no stack is deep */
    ARRAY(struct deep_thread) threads;
    struct map thread_of_tid;
    uint64_t last_deep_time; /* or when we began */
    bool has_seen_deep;
    struct stack_capture capture;
    index_array addresses;
};

/* For a decoder that has its sources. */
void deep_stacks_init(struct deep_stacks *deep, const struct sampling *sampling, struct perf_decoder *decoder);
void deep_stacks_free(struct deep_stacks *deep);

/* For the decoder's `divert`. */
bool deep_stacks_withhold(struct deep_stacks *deep, const struct perf_sample *sample, struct tracked_sample cost);
/* Call it before each record is applied. */
void deep_stacks_precede(struct deep_stacks *deep, const struct perf_record *record);
/* Call it once the rings are drained of all that came before `time`. */
void deep_stacks_catch_up(struct deep_stacks *deep, uint64_t time);
/* How long the rings may be left alone. Until we look, a thread that has gone deep loses its stacks. */
uint64_t deep_stacks_patience(const struct deep_stacks *deep);
/* Lets every thread go, and adds what is withheld. */
void deep_stacks_finish(struct deep_stacks *deep);
