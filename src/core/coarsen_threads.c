/* trace_coarsen_threads: merges the threads that have ended and weigh little. */
#include "core/coarsen.h"

#include "core/base/text.h"
#include "core/query/analysis.h"

#define OTHER_NAMES "[other threads]"

enum {
    KEPT_SHARE = 8, /* of the most rows, one in this many goes to the heaviest threads, and as many to names */
};

/* The keys of the `count` heaviest threads, or names. */
static struct map heaviest(const struct trace *trace, const struct cost *costs,
                           uint64_t (*key_of)(const struct thread *), size_t count) {
    thread_totals totals = thread_totals_of(trace, costs, key_of);
    struct map keys = {0};
    for (size_t at = 0; at < LESSER(count, totals.count); at++)
        map_put(&keys, key_of(&trace->threads.items[totals.items[at].thread]), 0);
    ARRAY_FREE(totals);
    return keys;
}

/* What the retired rows keep. */
struct keeping {
    struct map identities, names, pids;
    const struct sample_filter *chosen;
};

static void keeping_free(struct keeping *keeping) {
    map_free(&keeping->identities);
    map_free(&keeping->names);
    map_free(&keeping->pids);
}

static struct keeping choose_kept(const struct trace *trace, size_t retired, const struct sample_filter *chosen,
                                  size_t count) {
    OWNED struct cost *costs = memory_zeroed(trace->threads.count, sizeof *costs);
    for (size_t track = 0; track < trace->tracks.count; track++)
        costs[trace->tracks.items[track].thread].weight += samples_track_cost(&trace->samples, track).weight;
    struct keeping keeping = {heaviest(trace, costs, thread_identity, count),
                              heaviest(trace, costs, thread_name_key, count), .chosen = chosen};
    for (size_t row = retired; row < trace->threads.count; row++) {
        const struct thread *thread = &trace->threads.items[row];
        map_put(&keeping.identities, thread_identity(thread), 0);
        map_put(&keeping.names, thread_name_key(thread), 0);
        map_put(&keeping.pids, (uint32_t)thread->pid, 0);
    }
    return keeping;
}

/* Its address space goes in any case, or a thread that lives on would keep a row for each. */
static uint32_t add_retired(struct trace *into, const struct keeping *keeping, const struct thread *thread) {
    bool keeps_tid = map_get(&keeping->identities, thread_identity(thread)) != NONE ||
                     index_array_holds(&keeping->chosen->tids, (uint32_t)thread->tid);
    bool keeps_pid = keeps_tid || map_get(&keeping->pids, (uint32_t)thread->pid) != NONE ||
                     index_array_holds(&keeping->chosen->pids, (uint32_t)thread->pid);
    bool keeps_name = map_get(&keeping->names, thread_name_key(thread)) != NONE ||
                      text_array_holds(&keeping->chosen->thread_names, thread->name);
    return trace_add_thread(into, keeps_pid ? thread->pid : -1, keeps_tid ? thread->tid : -1, NONE,
                            keeps_name ? thread->name : OTHER_NAMES);
}

/* Leaves the trace with no threads, tracks or load biases, and gives a trace that has those alone. */
static struct trace take_threads(struct trace *trace) {
    struct trace taken = {0};
    SWAP(taken.threads, trace->threads);
    SWAP(taken.tracks, trace->tracks);
    SWAP(taken.load_biases, trace->load_biases);
    trace_clear_threads(trace);
    return taken;
}

static bool renumber_track(struct sample *sample, const void *tracks) {
    sample->track = ((const uint32_t *)tracks)[sample->track];
    return true;
}

struct thread_extent trace_coarsen_threads(struct trace *trace, struct thread_extent retired,
                                           const struct sample_filter *chosen, size_t most_rows) {
    if (!retired.threads || trace->threads.count <= GREATER(most_rows, 2 * trace->coarsened_threads))
        return (struct thread_extent){0};
    SCOPED(keeping_free)
    struct keeping keeping = choose_kept(trace, retired.threads, chosen, most_rows / KEPT_SHARE);
    SCOPED(trace_clear_threads) struct trace old = take_threads(trace);

    OWNED uint32_t *threads = memory_allocate(old.threads.count, sizeof *threads);
    for (size_t row = 0; row < old.threads.count; row++) {
        const struct thread *thread = &old.threads.items[row];
        threads[row] = row < retired.threads
                           ? add_retired(trace, &keeping, thread)
                           : trace_add_thread(trace, thread->pid, thread->tid, thread->space, thread->name);
    }
    OWNED uint32_t *tracks = memory_allocate(old.tracks.count, sizeof *tracks);
    for (size_t row = 0; row < old.tracks.count; row++) {
        struct track track = old.tracks.items[row];
        track.thread = threads[track.thread];
        tracks[row] = trace_add_track(trace, track);
    }
    for (size_t row = retired.load_biases; row < old.load_biases.count; row++)
        trace_add_load_bias(trace, old.load_biases.items[row]);
    samples_rewrite(&trace->samples, renumber_track, tracks);

    trace->coarsened_threads = trace->threads.count;
    trace->sample_generation++;
    trace_notice(trace, "Threads that ended and cost little were merged by name to save memory. Totals are exact.");
    return (struct thread_extent){old.threads.count - trace->threads.count, old.tracks.count - trace->tracks.count,
                                  retired.load_biases};
}
