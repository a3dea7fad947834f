#include "record/sampler/proc/cpu_attribution.h"

#include "core/base/memory.h"

enum {
    SMOOTHING_SAMPLES = 16,
    MOST_GAPS_AHEAD = 4,
};

struct cpu_attribution cpu_attribution_start(const struct schedstat *schedstat, uint64_t now, bool is_newborn) {
    return (struct cpu_attribution){*schedstat, now, is_newborn};
}

/* The CPU time since the last sample was spent in bursts that we did not see, perhaps in quite other code. Giving it
 * all to this sample would favour whatever follows short bursts, so such samples get like weights, of the right sum. */
static uint64_t smooth(struct cpu_attribution *attribution, int64_t cpu, int64_t gap) {
    attribution->count = LESSER(attribution->count + 1, SMOOTHING_SAMPLES);
    attribution->mean += (cpu - attribution->mean) / attribution->count;
    attribution->debt += cpu;
    int64_t weight = attribution->mean + (attribution->debt - attribution->mean) / SMOOTHING_SAMPLES;
    weight = GREATER(weight, attribution->mean / 2);
    /* One late look swells the mean, which must not take the sum far beyond what the thread has used. */
    weight = LESSER(weight, GREATER(cpu, attribution->debt + MOST_GAPS_AHEAD * gap));
    attribution->debt -= weight;
    return (uint64_t)weight;
}

uint64_t cpu_attribution_take(struct cpu_attribution *attribution, const struct schedstat *schedstat, uint64_t now,
                              uint64_t gap) {
    uint64_t cpu = schedstat->cpu - LESSER(attribution->last.cpu, schedstat->cpu);
    uint64_t runnable = cpu + schedstat->queued - LESSER(attribution->last.queued, schedstat->queued);
    if (!cpu)
        return 0;
    bool has_slept = runnable < (now - attribution->last_time) / 4 * 3;
    bool is_first = attribution->is_newborn;
    attribution->last = *schedstat;
    attribution->last_time = now;
    attribution->is_newborn = false;
    /* A new thread's first sample stands for a whole gap. That makes up for the time after threads' last samples, and
     * for those that came and went between two polls. */
    if (is_first)
        return GREATER(cpu, (uint64_t)((double)cpu / (double)runnable * (double)gap));
    return has_slept ? smooth(attribution, (int64_t)cpu, (int64_t)gap) : cpu;
}
