#include "core/coarsen.h"

static void extend(struct sample *run, const struct sample *sample) {
    run->count += sample->count;
    run->weight += sample->weight;
    double later = (double)(int64_t)(sample->time - run->time);
    run->time += (uint64_t)(int64_t)(later * (double)sample->count / (double)GREATER(run->count, 1));
}

/* Runs are bounded by count, not by time, so the hot stacks that shape the timeline keep the finest detail. */
void trace_coarsen(struct trace *trace, size_t most_rows) {
    if (trace->samples.count <= GREATER(most_rows, 2 * trace->coarsened_rows))
        return;
    size_t old_rows = trace->samples.count - most_rows / 4;
    SCOPED(samples_free) struct samples old = trace->samples;
    trace->samples = (struct samples){0};
    SCOPED(sample_reader_free) struct sample_reader reader = {&old};
    uint64_t old_samples = 0;
    while (reader.next < old_rows)
        old_samples += sample_reader_next(&reader)->count;
    uint64_t longest = old_samples / (most_rows / 16 + 1) + 1;

    ARRAY(struct sample) runs = {0};
    SCOPED(map_free) struct map open_run = {0};
    for (reader.next = 0; reader.next < old_rows;) {
        const struct sample *sample = sample_reader_next(&reader);
        uint32_t run = map_get(&open_run, key_pair(sample->track, sample->stack));
        bool is_held = trace->events.items[trace->tracks.items[sample->track].event].is_held;
        if (!is_held && run < runs.count && runs.items[run].count + sample->count <= longest)
            extend(&runs.items[run], sample);
        else
            map_put(&open_run, key_pair(sample->track, sample->stack), ARRAY_PUSH(runs, *sample));
    }
    ARRAY_SORT_BY(runs, time);
    ARRAY_EACH (run, runs)
        samples_add(&trace->samples, *run);
    for (const struct sample *recent; (recent = sample_reader_next(&reader));)
        samples_add(&trace->samples, *recent);
    ARRAY_FREE(runs);
    trace->coarsened_rows = trace->samples.count;
    trace->sample_generation++;
    trace_notice(
        trace,
        "Older samples were merged to save memory. Totals are exact, but a time range among them is approximate.");
}
