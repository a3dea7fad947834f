#include "record/live/weights.h"

#include "core/base/memory.h"

enum {
    SMOOTHING_SAMPLES = 16,
};

struct weights weights_start(const struct schedule *schedule, uint64_t now, bool is_newborn) {
    return (struct weights){*schedule, now, is_newborn};
}

/* The CPU time since the last sample was spent in bursts that we did not see, perhaps in quite other code. Giving it
 * all to this sample would favour whatever follows short bursts, so such samples get like weights, of the right sum. */
static uint64_t smooth(struct weights *weights, int64_t cpu) {
    weights->count = LESSER(weights->count + 1, SMOOTHING_SAMPLES);
    weights->mean += (cpu - weights->mean) / weights->count;
    weights->debt += cpu;
    int64_t weight = weights->mean + (weights->debt - weights->mean) / SMOOTHING_SAMPLES;
    weight = GREATER(weight, weights->mean / 2);
    weights->debt -= weight;
    return (uint64_t)weight;
}

uint64_t weights_take(struct weights *weights, const struct schedule *schedule, uint64_t now, uint64_t gap) {
    uint64_t cpu = schedule->cpu - LESSER(weights->last.cpu, schedule->cpu);
    uint64_t runnable = cpu + schedule->queued - LESSER(weights->last.queued, schedule->queued);
    if (!cpu)
        return 0;
    bool has_slept = runnable < (now - weights->last_time) / 4 * 3;
    bool is_first = weights->is_newborn;
    weights->last = *schedule;
    weights->last_time = now;
    weights->is_newborn = false;
    /* A new thread's first sample stands for a whole gap. That makes up for the time after threads' last samples, and
     * for those that came and went between two looks. */
    if (is_first)
        return GREATER(cpu, (uint64_t)((double)cpu / (double)runnable * (double)gap));
    return has_slept ? smooth(weights, (int64_t)cpu) : cpu;
}
