#include "record/sampler/perf_event/sampler.h"

#include "core/base/clock.h"
#include "record/decode/event.h"
#include "record/process/procfs.h"
#include "record/sampler/perf_event/deep_stacks.h"
#include "record/sampler/perf_event/events.h"
#include "record/sampler/perf_event/switches.h"
#include "record/sampler/target.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum {
    /* A ring is to hold this much of a busy CPU's samples. */
    RING_MILLISECONDS = 120,
    SMALLEST_USUAL_RING = 1 << 19,
    LARGEST_RING = 1 << 25,
    ALL_RINGS_BYTES = 1 << 29,
    RECOVERY_MILLISECONDS = 100,
    RECOVERY_SHARE = 4,
    EXIT_MILLISECONDS = 200, /* from a process's last event hanging up to its end */
};

struct perf_sampler {
    struct sampler base;
    struct sampling sampling;
    struct perf_request request;
    struct rings rings;
    struct perf_decoder decoder;
    struct events events;
    struct deep_stacks deep;
    /* With duplicate events: for each thread, CPU and event, the one id whose samples count. */
    struct map counted_ids;
    /* A ring counts the records of every kind that it has lost; each event counts its own. */
    uint64_t lost_records, lost_records_when_counted, lost_samples, lost_side_band;
    uint64_t recovery_due;
    bool is_before_exec; /* the command's cgroup has its samples from before that too */
    bool drops_idle;
    uint64_t idle_weight; /* of the first event */
    uint64_t hung_up_at;  /* when the last event did, or 0 */

    struct switches switches; /* for --wall */
};

static uint64_t duplicate_key(int32_t tid, int cpu, size_t source) {
    return key_pair((uint32_t)tid, (uint32_t)cpu << 16 | (uint32_t)source);
}

static bool is_duplicate(struct perf_sampler *sampler, const struct perf_record *record, int cpu) {
    const struct perf_source *source = perf_decoder_source(&sampler->decoder, record);
    struct perf_sample fields;
    if (record->type == PERF_RECORD_EXIT && source && perf_trailer_parse(&source->attributes, record->body, &fields))
        ARRAY_EACH (ring, sampler->rings.each)
            for (size_t at = 0; at < sampler->decoder.sources.count; at++)
                map_remove(&sampler->counted_ids, duplicate_key(fields.tid, ring->cpu, at));
    if (record->type != PERF_RECORD_SAMPLE || !source ||
        !perf_sample_parse(&source->attributes, &record->body, &fields))
        return false;
    uint64_t key = duplicate_key(fields.tid, cpu, (size_t)(source - sampler->decoder.sources.items));
    if (map_get(&sampler->counted_ids, key) == NONE)
        map_put(&sampler->counted_ids, key, (uint32_t)fields.id);
    return map_get(&sampler->counted_ids, key) != (uint32_t)fields.id;
}

/* A PMU cannot leave out the idle task. */
static bool drop_if_idle(struct perf_sampler *sampler, const struct perf_record *record) {
    const struct perf_source *source = perf_decoder_source(&sampler->decoder, record);
    struct perf_sample fields;
    if (!source || !perf_sample_parse(&source->attributes, &record->body, &fields) || fields.tid)
        return false;
    sampler->idle_weight += source->event ? 0 : fields.period;
    return true;
}

/* A deep thread's samples are added later than they are taken, so the trace is where all their stacks are found. */
static void tell_stacks(struct perf_sampler *sampler, size_t first) {
    const struct trace *trace = sampler->sampling.trace;
    SCOPED(sample_reader_free) struct sample_reader reader = {&trace->samples, first};
    for (size_t end = trace->samples.count; sampler->sampling.options->wall && reader.next < end;) {
        struct sample sample = *sample_reader_next(&reader);
        struct track track = trace->tracks.items[sample.track];
        if (track.state == STATE_RUNNING)
            switches_note_sample(&sampler->switches, trace->threads.items[track.thread].tid, sample.stack, sample.time,
                                 0);
    }
}

static void consume(void *context, const struct perf_record *record, int cpu) {
    struct perf_sampler *sampler = context;
    if (sampler->events.may_have_duplicates && is_duplicate(sampler, record, cpu))
        return;
    sampler->is_before_exec &= record->type != PERF_RECORD_COMM && record->type != PERF_RECORD_LOST;
    if (record->type == PERF_RECORD_SAMPLE &&
        (sampler->is_before_exec || (sampler->sampling.options->wall && !sampler->switches.is_on) ||
         (sampler->drops_idle && drop_if_idle(sampler, record))))
        return;
    if (sampler->sampling.options->wall)
        switches_apply(&sampler->switches, record);
    if (record->type == PERF_RECORD_LOST) {
        struct reader body = record->body;
        reader_u64(&body); /* an id */
        sampler->lost_records += reader_u64(&body);
        return;
    }
    size_t first = sampler->sampling.trace->samples.count;
    deep_stacks_precede(&sampler->deep, record);
    perf_decoder_apply(&sampler->decoder, record);
    tell_stacks(sampler, first);
}

static bool divert(void *context, const struct perf_sample *sample, struct tracked_sample cost) {
    struct perf_sampler *sampler = context;
    if (sampler->sampling.options->wall)
        switches_note_sample(&sampler->switches, sample->tid, NONE, cost.time, cost.weight);
    return deep_stacks_withhold(&sampler->deep, sample, cost);
}

/* Returns the time up to which all records have been applied. */
static uint64_t drain(struct perf_sampler *sampler) {
    uint64_t began = clock_now();
    rings_drain(&sampler->rings, &sampler->request.events.items[0].attributes, consume, sampler);
    size_t first = sampler->sampling.trace->samples.count;
    deep_stacks_catch_up(&sampler->deep, began);
    tell_stacks(sampler, first);
    return began;
}

static void drain_events(struct events *events) {
    drain((struct perf_sampler *)((char *)events - offsetof(struct perf_sampler, events)));
}

/* True if more of the side band may have been lost. */
static bool count_losses(struct perf_sampler *sampler) {
    struct event_counts counts = events_count(&sampler->events);
    if (!counts.knows_losses)
        counts.lost_samples = counts.lost_side_band = sampler->lost_records;
    if (!sampler->sampling.options->wall || sampler->switches.is_on) /* else they would have been dropped */
        sampler->sampling.trace->lost += counts.lost_samples - sampler->lost_samples;
    sampler->lost_samples = counts.lost_samples;
    sampler->lost_records_when_counted = sampler->lost_records;
    SWAP(counts.lost_side_band, sampler->lost_side_band);
    return counts.lost_side_band != sampler->lost_side_band;
}

static void begin(struct sampler *base) {
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    events_enable(&sampler->events);
    if (!sampler->sampling.options->wall)
        return;
    count_losses(sampler);
    drain(sampler);
    switches_begin(&sampler->switches);
    drain(sampler);
}

/* Looks up the mappings and exits that we were not told of. That takes time, in which more may be lost. */
static void recover_side_band(struct perf_sampler *sampler) {
    struct tracker *tracker = sampler->decoder.tracker;
    if (clock_now() < sampler->recovery_due)
        return;
    sampler->recovery_due = clock_now() + RECOVERY_MILLISECONDS * MILLISECOND;
    bool has_lost = sampler->lost_records != sampler->lost_records_when_counted && count_losses(sampler);
    if (!events_follow_leavers(&sampler->events) && !has_lost)
        return;
    SCOPED(index_array_free) index_array gone = {0};
    ARRAY_EACH (task, tracker->tasks)
        if (!(*task)->exit_number && (*task)->tid > 0 && kill((*task)->tid, 0) != 0 && errno == ESRCH)
            ARRAY_PUSH(gone, (uint32_t)(*task)->tid);
    drain(sampler); /* their last samples */
    ARRAY_EACH (tid, gone)
        tracker_exit(tracker, (int32_t)*tid);
    uint64_t began = clock_now();
    for (size_t at = 0; at < tracker->processes.count; at++)
        inspector_read_mappings(sampler->sampling.inspector, tracker->processes.items[at]->pid);
    sampler->recovery_due += (clock_now() - began) * RECOVERY_SHARE;
}

/* The kernel takes the events from a process that gains privileges. True while it may merely be exiting. */
static bool is_about_to_end(struct perf_sampler *sampler) {
    const struct child *child = sampler->sampling.child;
    if (!sampler->hung_up_at)
        sampler->hung_up_at = clock_now();
    if (!child || clock_now() - sampler->hung_up_at < EXIT_MILLISECONDS * MILLISECOND)
        return true;
    if (!sampler->events.task_clock.count && procfs_status_number(child->pid, "VmSize") >= 0)
        trace_notice(sampler->decoder.tracker->trace,
                     "%s was not sampled to its end, because it changed its privileges. Run tuiprof with sudo.",
                     child->name);
    return false;
}

static bool collect(struct sampler *base, int milliseconds) {
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    int living = events_first_living(&sampler->events);
    drain(sampler); /* looking at an event takes the wake-up of its ring */
    bool is_wall = sampler->sampling.options->wall;
    if (living < 0 && is_about_to_end(sampler))
        milliseconds = 1;
    uint64_t now = clock_now();
    uint64_t wake = now + LESSER((uint64_t)milliseconds * MILLISECOND, deep_stacks_patience(&sampler->deep));
    if (is_wall)
        wake = LESSER(wake, GREATER(sampler->switches.poller.due, now));
    rings_wait(&sampler->rings, living, wake - now);
    drain(sampler);
    recover_side_band(sampler);
    if (is_wall && clock_now() >= sampler->switches.poller.due)
        switches_poll(&sampler->switches, drain(sampler));
    if (sampler->events.cgroup)
        return access(sampler->events.cgroup, F_OK) == 0;
    return sampler->sampling.child ? !child_poll(sampler->sampling.child) : living >= 0;
}

static void release(struct sampler *base) {
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    events_close(&sampler->events);
    rings_close(&sampler->rings);
    request_free(&sampler->request);
    deep_stacks_free(&sampler->deep);
    perf_decoder_free(&sampler->decoder);
    map_free(&sampler->counted_ids);
    switches_free(&sampler->switches);
    free(sampler);
}

static void finish(struct sampler *base) {
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    drain(sampler);
    for (size_t next = 0; switches_poll_last(&sampler->switches, &next);)
        drain(sampler);
    uint64_t end = drain(sampler);
    count_losses(sampler);
    switches_finish(&sampler->switches, end);
    events_disable(&sampler->events);
    drain(sampler);
    drain(sampler);
    deep_stacks_finish(&sampler->deep);
    perf_decoder_finish(&sampler->decoder);
    /* A loss is reported only with the next record that fits, so the last one is known to the counters alone. */
    count_losses(sampler);
}

static uint64_t count(struct sampler *base) {
    const struct perf_sampler *sampler = (struct perf_sampler *)base;
    return events_count(&sampler->events).first_event - sampler->idle_weight;
}

static struct sampler_reach find_reach(const struct perf_sampler *sampler) {
    const struct requested_event *first = sampler->request.events.items;
    const struct perf_event_attr *attributes = &first->attributes;
    const struct record_options *options = sampler->sampling.options;
    bool is_cycles = attributes->type == PERF_TYPE_HARDWARE && attributes->config == PERF_COUNT_HW_CPU_CYCLES;
    const char *blind_spot =
        "in threads or processes too short to be sampled. Raise -F, or record their cgroup as root";
    if (options->cgroup || options->whole_system || sampler->events.own_cgroup)
        blind_spot = "where the kernel takes no sample, as with interrupts off or between two periods. Raise -F";
    else if (options->command && !options->wall && geteuid() != 0)
        blind_spot = "in threads or processes too short to be sampled. Raise -F, or record as root";
    return (struct sampler_reach){attributes->exclude_user, attributes->exclude_kernel && !first->kernel_is_refused,
                                  first->kernel_is_refused && !options->wall,
                                  is_cycles || event_describe(attributes, first->name).unit == UNIT_NANOSECONDS,
                                  blind_spot};
}

static size_t power_of_two_above(uint64_t size) {
    size_t power = (size_t)getpagesize();
    while (power < size && power < LARGEST_RING)
        power *= 2;
    return power;
}

static bool open_rings(struct perf_sampler *sampler, struct trace *trace, struct error *error) {
    const struct perf_event_attr *first = &sampler->request.events.items[0].attributes;
    /* The kernel sets aside the whole size of a stack copy, however little of it is filled. */
    uint64_t record_bytes = LESSER(first->sample_stack_user + 512, 1 << 16);
    uint64_t rate = (first->freq ? first->sample_freq : 4 * DEFAULT_FREQUENCY) * sampler->request.events.count;
    size_t usual = power_of_two_above(GREATER(rate * record_bytes * RING_MILLISECONDS / 1000, SMALLEST_USUAL_RING));
    size_t wanted = LESSER(usual, power_of_two_above(ALL_RINGS_BYTES / (uint64_t)sysconf(_SC_NPROCESSORS_ONLN)));
    if (!rings_open(&sampler->rings, wanted, power_of_two_above(2 * record_bytes), error))
        return false;
    trace_set_metadata(trace, "buffers", "%zu KB on each of %zu CPUs", sampler->rings.bytes / 1024,
                       sampler->rings.each.count);
    if (sampler->rings.bytes < wanted / 4)
        trace_notice(trace,
                     "The locked-memory limit leaves only %zu KB of buffer on each CPU, so samples may be lost. "
                     "Raise it with ulimit -l.",
                     sampler->rings.bytes / 1024);
    return true;
}

static void describe_events(struct perf_sampler *sampler, struct trace *trace) {
    static const char *const call_graphs[] = {"dwarf", "fp", "lbr"};
    ARRAY_EACH (event, sampler->request.events)
        perf_decoder_add_event(
            &sampler->decoder, perf_decoder_add_source(&sampler->decoder, &event->attributes),
            event_describe(&event->attributes, sampler->sampling.options->wall ? WALL_EVENT_NAME : event->name));
    perf_decoder_add_source(&sampler->decoder, &sampler->request.side_band);
    deep_stacks_init(&sampler->deep, &sampler->sampling, &sampler->decoder);
    sampler->decoder.divert = divert;
    sampler->decoder.context = sampler;
    sampler->base.reach = find_reach(sampler);
    sampler->is_before_exec = sampler->events.own_cgroup != NULL;
    /* In a PID namespace, where kthreadd is out of sight, all that is outside has the idle task's id. */
    sampler->drops_idle = sampler->sampling.options->whole_system && procfs_read_stat(2).is_kernel_thread;
    sampler->decoder.branch_depth = sampler->events.cores.branch_depth;
    sampler->decoder.stitches_branches = sampler->sampling.stitches_branches;
    const struct perf_event_attr *first = &sampler->request.events.items[0].attributes;
    trace_set_metadata(trace, METADATA_RATE, first->freq ? "%" PRIu64 " Hz" : "every %" PRIu64,
                       (uint64_t)first->sample_period);
    trace_set_metadata(trace, METADATA_CALL_GRAPH, "%s", call_graphs[sampler->sampling.options->call_graph]);
    trace_set_metadata(trace, METADATA_BACKEND, "perf events");
}

struct sampler *perf_sampler_start(const struct sampling *sampling, struct error *error) {
    struct perf_sampler *sampler = memory_zeroed(1, sizeof *sampler);
    *sampler = (struct perf_sampler){.base = {collect, finish, release, count, .begin = begin}, .sampling = *sampling};
    perf_decoder_init(&sampler->decoder, sampling->unwinder);
    struct trace *trace = sampler->decoder.tracker->trace;
    sampler->events =
        (struct events){&sampler->sampling, &sampler->request, &sampler->rings, &sampler->decoder, drain_events};
    if (request_make(&sampler->request, sampling->options, trace, error) && open_rings(sampler, trace, error) &&
        events_open(&sampler->events, error)) {
        describe_events(sampler, trace);
        if (!sampling->options->wall ||
            (target_check_readable(sampling, false, error) &&
             switches_init(&sampler->switches, &sampler->sampling, &sampler->decoder, error)))
            return &sampler->base;
    }
    release(&sampler->base);
    return NULL;
}
