#include "core/coarsen.h"

struct sample_run {
    struct sample sample;
    uint64_t count;
};

static int compare_times(const void *first, const void *second) {
    return COMPARE(((const struct sample_run *)first)->sample.time, ((const struct sample_run *)second)->sample.time);
}

static void extend(struct sample_run *run, struct sample sample, uint64_t count) {
    run->count += count;
    run->sample.weight += sample.weight;
    double later = (double)(int64_t)(sample.time - run->sample.time);
    run->sample.time += (uint64_t)(int64_t)(later * (double)count / (double)GREATER(run->count, 1));
}

/* Runs are bounded by count, not by time, so the hot stacks that shape the timeline keep the finest detail. */
void trace_coarsen(struct trace *trace, size_t most_rows) {
    if (trace->samples.count <= GREATER(most_rows, 2 * trace->coarsened_rows))
        return;
    size_t old_rows = trace->samples.count - most_rows / 4;
    uint64_t old_samples = 0;
    for (size_t row = 0; row < old_rows; row++)
        old_samples += trace_sample_count(trace, row);
    uint64_t longest = old_samples / (most_rows / 16 + 1) + 1;

    ARRAY(struct sample_run) runs = {0};
    SCOPED(map_free) struct map open_run = {0};
    for (size_t row = 0; row < old_rows; row++) {
        struct sample sample = trace->samples.items[row];
        uint64_t count = trace_sample_count(trace, row);
        uint32_t run = map_get(&open_run, key_pair(sample.track, sample.stack));
        bool is_held = trace->events.items[trace->tracks.items[sample.track].event].is_held;
        if (!is_held && run < runs.count && runs.items[run].count + count <= longest)
            extend(&runs.items[run], sample, count);
        else
            map_put(&open_run, key_pair(sample.track, sample.stack), ARRAY_PUSH(runs, {sample, count}));
    }
    ARRAY_SORT(runs, compare_times);
    for (size_t row = old_rows; row < trace->samples.count; row++)
        ARRAY_PUSH(runs, {trace->samples.items[row], trace_sample_count(trace, row)});

    trace->samples.count = trace->counts.count = 0;
    ARRAY_EACH (run, runs)
        trace_add_sample(trace, run->sample, run->count);
    ARRAY_FREE(runs);
    trace->coarsened_rows = trace->samples.count;
    trace->sample_generation++;
    trace_notice(
        trace,
        "Older samples were merged to save memory. Totals are exact, but a time range among them is approximate.");
}
