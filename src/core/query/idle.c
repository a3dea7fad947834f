#include "core/query/idle.h"

#include "core/trace.h"

enum {
    /* One part in this many of a thread's time may go to the CPU, and as much to locks and the disk: starting a thread
     * takes some of each. */
    BUSY_SHARE = 100,
};

struct life {
    uint64_t whole, running, waiting_for_work, held_up;
};

static bool is_idle(const struct life *life) {
    return life->running < life->whole / BUSY_SHARE && life->held_up < life->whole / BUSY_SHARE &&
           life->waiting_for_work > life->whole / 2;
}

static bool applies(const struct sample_filter *filter, const struct trace *trace) {
    if (filter->idle == IDLE_SHOWN ||
        (filter->idle == IDLE_SET_ASIDE && (filter->tids.count || filter->thread_names.count)))
        return false;
    ARRAY_EACH (track, trace->tracks)
        if (track->event == filter->event && track->wait.kind == WAIT_EVENT)
            return true;
    return false;
}

size_t idle_threads_find(struct sample_filter *filter, const struct trace *trace) {
    filter->idle_threads.count = 0;
    if (!applies(filter, trace))
        return 0;
    /* A thread may have several rows. Its life is kept with the first. */
    OWNED struct life *lives = memory_zeroed(trace->threads.count, sizeof *lives);
    SCOPED(map_free) struct map first_rows = {0};
    for (uint32_t row = (uint32_t)trace->threads.count; row--;)
        map_put(&first_rows, thread_identity(&trace->threads.items[row]), row);
    ARRAY_EACH (track, trace->tracks) {
        struct life *life = &lives[map_get(&first_rows, thread_identity(&trace->threads.items[track->thread]))];
        struct cost cost = samples_track_cost(&trace->samples, (size_t)(track - trace->tracks.items));
        uint64_t weight = track->event == filter->event ? cost.weight : 0;
        life->whole += weight;
        life->running += track->state == STATE_RUNNING ? weight : 0;
        life->waiting_for_work += track->wait.kind == WAIT_EVENT ? weight : 0;
        life->held_up += track->wait.kind == WAIT_LOCK || track->wait.kind == WAIT_DISK ? weight : 0;
    }

    size_t idle = 0;
    size_t all = 0;
    for (size_t row = 0; row < trace->threads.count; row++) {
        idle += is_idle(&lives[row]);
        all += lives[row].whole != 0;
    }
    if (idle == all && filter->idle == IDLE_SET_ASIDE)
        return 0;
    for (uint32_t row = 0; row < trace->threads.count; row++)
        if (is_idle(&lives[map_get(&first_rows, thread_identity(&trace->threads.items[row]))]))
            ARRAY_PUSH(filter->idle_threads, row);
    return idle;
}
