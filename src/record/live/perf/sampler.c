#include "record/live/perf/sampler.h"

#include "core/base/clock.h"
#include "record/live/perf/cgroup.h"
#include "record/live/perf/cores.h"
#include "record/live/perf/request.h"
#include "record/live/perf/rings.h"
#include "record/live/target.h"
#include "record/live/waits.h"
#include "record/perf/event_names.h"
#include "sym/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    /* A ring is to hold this much of a busy processor's samples. */
    RING_MILLISECONDS = 120,
    SMALLEST_USUAL_RING = 1 << 19,
    LARGEST_RING = 1 << 25,
    ALL_RINGS_BYTES = 1 << 29,
    MOST_RESCANS = 4,
    MOST_LOOKS_A_SECOND = 250, /* for blocked threads */
    RECOVERY_MILLISECONDS = 250,
};

struct perf_sampler {
    struct sampler base;
    struct sampling sampling;
    struct request request;
    struct rings rings;
    struct perf_decoder decoder;
    ARRAY(int) events;
    size_t ended_events; /* how many from the start are known to have lost their threads */
    struct map opened_threads;
    /* A thread that started while we attached may have both an inherited event and its own. For each thread, processor
     * and event, this is the one id whose samples count. */
    bool may_have_twins;
    struct map counted_ids;
    uint64_t lost_when_mapped, recovery_due;
    struct cores cores;
    char *cgroup; /* its folder */

    /* For --wall. */
    struct roster roster;
    struct snapshots snapshots;
    struct waits waits;
};

static uint64_t twin_key(int32_t tid, int cpu, size_t source) {
    return key_pair((uint32_t)tid, (uint32_t)cpu << 16 | (uint32_t)source);
}

static bool is_twin(struct perf_sampler *sampler, const struct perf_record *record, int cpu) {
    const struct perf_source *source = perf_decoder_source(&sampler->decoder, record);
    struct perf_sample fields;
    if (record->type == PERF_RECORD_EXIT && source && perf_trailer_parse(&source->attributes, record->body, &fields))
        ARRAY_EACH (ring, sampler->rings.each)
            for (size_t at = 0; at < sampler->decoder.sources.count; at++)
                map_remove(&sampler->counted_ids, twin_key(fields.tid, ring->cpu, at));
    if (record->type != PERF_RECORD_SAMPLE || !source || !perf_sample_parse(&source->attributes, record->body, &fields))
        return false;
    uint64_t key = twin_key(fields.tid, cpu, (size_t)(source - sampler->decoder.sources.items));
    if (map_get(&sampler->counted_ids, key) == NONE)
        map_put(&sampler->counted_ids, key, (uint32_t)fields.id);
    return map_get(&sampler->counted_ids, key) != (uint32_t)fields.id;
}

static void consume(void *context, const struct perf_record *record, int cpu) {
    struct perf_sampler *sampler = context;
    if (sampler->may_have_twins && is_twin(sampler, record, cpu))
        return;
    const struct trace *trace = sampler->decoder.tracker->trace;
    size_t before = trace->samples.count;
    perf_decoder_apply(&sampler->decoder, record);
    if (!sampler->sampling.options->wall || trace->samples.count == before)
        return;
    struct sample sample = ARRAY_LAST(trace->samples);
    waits_note_sample(&sampler->waits, trace->threads.items[trace->tracks.items[sample.track].thread].tid, sample.stack,
                      sample.weight);
}

static void drain(struct perf_sampler *sampler) {
    rings_drain(&sampler->rings, &sampler->request.events.items[0].attributes, consume, sampler);
}

/* An event hangs up when its thread, and all that inherited from it, have ended. -1 once all have. */
static int first_living_event(struct perf_sampler *sampler) {
    for (; sampler->ended_events < sampler->events.count; sampler->ended_events++) {
        struct pollfd event = {.fd = sampler->events.items[sampler->ended_events]};
        if (poll(&event, 1, 0) <= 0)
            return event.fd;
    }
    return -1;
}

/* What was lost may have been mappings and exits. Looking them up takes time, in which more may be lost. */
static void recover_mappings(struct perf_sampler *sampler) {
    struct tracker *tracker = sampler->decoder.tracker;
    if (tracker->trace->lost == sampler->lost_when_mapped || clock_now() < sampler->recovery_due)
        return;
    sampler->recovery_due = clock_now() + RECOVERY_MILLISECONDS * MILLISECOND;
    SCOPED(index_array_free) index_array gone = {0};
    ARRAY_EACH (task, tracker->tasks)
        if (!(*task)->exited && (*task)->tid > 0 && kill((*task)->tid, 0) != 0 && errno == ESRCH)
            ARRAY_PUSH(gone, (uint32_t)(*task)->tid);
    drain(sampler); /* their last samples */
    ARRAY_EACH (tid, gone)
        tracker_exit(tracker, (int32_t)*tid);
    sampler->lost_when_mapped = tracker->trace->lost;
    for (size_t at = 0; at < tracker->processes.count; at++)
        procfs_read_mappings(sampler->sampling.procfs, tracker->processes.items[at]->pid);
}

static bool collect(struct sampler *base, int milliseconds) {
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    int living = first_living_event(sampler);
    drain(sampler); /* looking at an event takes the wake-up of its ring */
    bool is_wall = sampler->sampling.options->wall;
    uint64_t now = clock_now();
    uint64_t wake = now + (uint64_t)(living < 0 ? 1 : milliseconds) * MILLISECOND;
    if (is_wall)
        wake = LESSER(wake, GREATER(sampler->roster.due, now));
    rings_wait(&sampler->rings, living, wake - now);
    drain(sampler);
    recover_mappings(sampler);
    if (is_wall && clock_now() >= sampler->roster.due) {
        roster_look(&sampler->roster, false);
        waits_account(&sampler->waits);
    }
    if (sampler->cgroup)
        return access(sampler->cgroup, F_OK) == 0;
    return sampler->sampling.child ? !child_poll(sampler->sampling.child) : living >= 0;
}

static void release(struct perf_sampler *sampler) {
    ARRAY_EACH (event, sampler->events)
        descriptor_close(event);
    ARRAY_FREE(sampler->events);
    rings_close(&sampler->rings);
    request_free(&sampler->request);
    perf_decoder_free(&sampler->decoder);
    map_free(&sampler->opened_threads);
    map_free(&sampler->counted_ids);
    map_free(&sampler->cores.type_of_cpu);
    waits_free(&sampler->waits);
    snapshots_free(&sampler->snapshots);
    roster_free(&sampler->roster);
    free(sampler->cgroup);
    free(sampler);
}

static void finish(struct sampler *base) {
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    /* A loss is reported only with the next record that fits, so the last one is known to the counters alone. */
    uint64_t lost = 0;
    ARRAY_EACH (event, sampler->events) {
        uint64_t count_and_lost[2];
        ioctl(*event, PERF_EVENT_IOC_DISABLE, 0);
        if (read(*event, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
            lost += count_and_lost[1];
    }
    drain(sampler);
    drain(sampler);
    if (sampler->sampling.options->wall)
        waits_finish(&sampler->waits);
    struct trace *trace = sampler->decoder.tracker->trace;
    trace->lost = GREATER(trace->lost, lost);
    release(sampler);
}

static bool explain_open(int32_t target, bool is_thread, int reason, struct error *error) {
    bool is_refusal = reason == EACCES || reason == EPERM;
    if (is_refusal && !is_thread)
        return FAIL(error,
                    "no permission to sample a cgroup or the whole system: perf_event_paranoid is %" PRId64
                    ". Run tuiprof with sudo, or allow it with: sudo sysctl kernel.perf_event_paranoid=0",
                    procfs_kernel_setting("perf_event_paranoid", 2));
    if (is_refusal)
        return FAIL(error, "no permission to profile %d: it is %s. Run tuiprof with sudo", target,
                    target_is_kernel_thread(target) ? "a kernel thread"
                                                    : "another user's, or has changed its privileges");
    if (reason == EMFILE || reason == ENFILE)
        return FAIL(error, "too many open files: each thread takes one for each processor and event. Raise the hard "
                           "limit with ulimit -Hn, name threads with -t, or use --backend ptrace");
    if (!is_thread && target >= 0)
        return FAIL(error, "cannot sample the cgroup: %s. It must be in the hierarchy with the perf_event controller",
                    strerror(reason));
    return FAIL(error, "cannot sample on every processor: %s. Try -e cpu-clock", strerror(reason));
}

/* `target` is a thread; or else a cgroup's descriptor, or -1 for everything. An event that is inherited cannot follow a
 * thread from processor to processor, so in each case there is one on each. */
static bool open_events(struct perf_sampler *sampler, int target, bool is_thread, struct error *error) {
    unsigned long flags = !is_thread && target >= 0 ? PERF_FLAG_PID_CGROUP : 0;
    for (uint32_t source = 0; source < sampler->request.events.count; source++) {
        struct perf_event_attr attributes = sampler->request.events.items[source].attributes;
        attributes.inherit = is_thread;
        attributes.enable_on_exec = sampler->sampling.child != NULL;
        ARRAY_EACH (ring, sampler->rings.each) {
            struct perf_event_attr own = attributes;
            int event =
                cores_adapt(&sampler->cores, ring->cpu, &own) ? perf_event_open_on(&own, target, ring->cpu, flags) : -1;
            if (event < 0) /* older arm64 kernels take no kind, but go by the processor */
                event = perf_event_open_on(&attributes, target, ring->cpu, flags);
            if (event < 0)
                return errno == ESRCH || explain_open(target, is_thread, errno, error);
            ARRAY_PUSH(sampler->events, event);
            uint64_t id;
            if (ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0 ||
                ioctl(event, PERF_EVENT_IOC_ID, &id) != 0)
                return explain_open(target, is_thread, errno, error);
            perf_decoder_add_id(&sampler->decoder, id, source);
        }
    }
    return true;
}

static bool open_thread(struct perf_sampler *sampler, int32_t tid, struct error *error) {
    map_put(&sampler->opened_threads, (uint32_t)tid, 0);
    return open_events(sampler, tid, true, error);
}

/* Names and mappings are read twice: first so that the slow opening of binaries costs no samples, and again once the
 * kernel reports changes, so that none is missed. */
static void enable(struct perf_sampler *sampler, const index_array *tids) {
    struct tracker *tracker = sampler->decoder.tracker;
    ARRAY_EACH (tid, *tids) {
        int64_t pid = procfs_status_number((int32_t)*tid, "Tgid");
        if (pid > 0)
            tracker_task(tracker, (int32_t)pid, (int32_t)*tid);
    }
    ARRAY_EACH (event, sampler->events)
        ioctl(*event, PERF_EVENT_IOC_ENABLE, 0);
    for (size_t at = 0; at < tracker->processes.count; at++)
        procfs_read_mappings(sampler->sampling.procfs, tracker->processes.items[at]->pid);
}

/* Processes that are not listed here are looked up in /proc when they are first sampled. */
static bool watch_processors(struct perf_sampler *sampler, struct error *error) {
    const char *name = sampler->sampling.options->cgroup;
    if (name && !(sampler->cgroup = cgroup_find(name, error)))
        return false;
    SCOPED(descriptor_close) int folder = name ? open(sampler->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (name && folder < 0)
        return FAIL(error, "cannot open the cgroup %s: %s", sampler->cgroup, strerror(errno));
    if (!open_events(sampler, folder, false, error))
        return false;
    SCOPED(index_array_free) index_array pids = {0};
    if (name)
        cgroup_list_processes(sampler->cgroup, &pids);
    enable(sampler, &pids);
    return true;
}

static bool open_new_threads(struct perf_sampler *sampler, struct error *error) {
    const struct record_options *options = sampler->sampling.options;
    SCOPED(index_array_free) index_array tids = {0};
    ARRAY_EACH (tid, options->tids)
        ARRAY_PUSH(tids, *tid);
    ARRAY_EACH (pid, options->pids)
        procfs_list_threads((int32_t)*pid, &tids);
    ARRAY_EACH (tid, tids)
        if (map_get(&sampler->opened_threads, *tid) == NONE && !open_thread(sampler, (int32_t)*tid, error))
            return false;
    return true;
}

static bool attach(struct perf_sampler *sampler, struct error *error) {
    size_t known = 0;
    for (int scan = 0; scan <= MOST_RESCANS; scan++) {
        if (!open_new_threads(sampler, error))
            return false;
        if (sampler->opened_threads.entries.count == known)
            break;
        sampler->may_have_twins = scan > 0;
        known = sampler->opened_threads.entries.count;
    }
    if (!sampler->events.count)
        return FAIL(error, "%s has exited already", trace_fact(sampler->decoder.tracker->trace, FACT_TARGET));
    SCOPED(index_array_free) index_array tids = {0};
    ARRAY_EACH (thread, sampler->opened_threads.entries)
        ARRAY_PUSH(tids, (uint32_t)thread->key);
    enable(sampler, &tids);
    return true;
}

static bool open_target(struct perf_sampler *sampler, struct error *error) {
    const struct sampling *sampling = &sampler->sampling;
    if (sampling->child)
        return open_thread(sampler, sampling->child->pid, error);
    return sampling->options->cgroup || sampling->options->whole_system ? watch_processors(sampler, error)
                                                                        : attach(sampler, error);
}

static bool watch_waits(struct perf_sampler *sampler, struct error *error) {
    const struct perf_event_attr *clock = &sampler->request.events.items[0].attributes;
    uint64_t interval = clock->freq ? SECOND / clock->sample_freq : LESSER(clock->sample_period, SECOND);
    snapshots_init(&sampler->snapshots, &sampler->roster, &sampler->sampling);
    sampler->waits =
        (struct waits){&sampler->snapshots, sampler->decoder.sources.items[0].event, clock->exclude_kernel};
    return target_check_readable(&sampler->sampling, false, error) &&
           roster_init(&sampler->roster, &sampler->sampling, GREATER(interval, SECOND / MOST_LOOKS_A_SECOND), false,
                       error);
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
    trace_set_fact(trace, "buffers", "%zu KB on each of %zu processors", sampler->rings.bytes / 1024,
                   sampler->rings.each.count);
    if (sampler->rings.bytes < wanted / 4)
        trace_notice(trace,
                     "The locked-memory limit leaves only %zu KB of buffer on each processor, so samples may be lost. "
                     "Raise it with ulimit -l.",
                     sampler->rings.bytes / 1024);
    return true;
}

static void describe_events(struct perf_sampler *sampler, struct trace *trace) {
    static const char *const call_graphs[] = {"dwarf", "fp", "lbr"};
    ARRAY_EACH (event, sampler->request.events)
        perf_decoder_add_source(&sampler->decoder, &event->attributes,
                                trace_add_event(trace, sampler->sampling.options->wall ? WALL_EVENT_NAME : event->name,
                                                event_unit_of(&event->attributes), 1));
    const struct perf_event_attr *first = &sampler->request.events.items[0].attributes;
    trace_set_fact(trace, FACT_RATE, first->freq ? "%" PRIu64 " Hz" : "every %" PRIu64, (uint64_t)first->sample_period);
    trace_set_fact(trace, FACT_CALL_GRAPH, "%s", call_graphs[sampler->sampling.options->call_graph]);
    trace_set_fact(trace, "backend", "perf events");
}

struct sampler *perf_sampler_start(const struct sampling *sampling, struct error *error) {
    struct perf_sampler *sampler = memory_zeroed(1, sizeof *sampler);
    *sampler = (struct perf_sampler){.base = {collect, finish}, .sampling = *sampling};
    perf_decoder_init(&sampler->decoder, sampling->unwinder);
    struct trace *trace = sampler->decoder.tracker->trace;
    sampler->cores = cores_read("/sys/bus/event_source/devices");
    if (request_make(&sampler->request, sampling->options, trace, error) && open_rings(sampler, trace, error) &&
        open_target(sampler, error)) {
        describe_events(sampler, trace);
        if (!sampling->options->wall || watch_waits(sampler, error))
            return &sampler->base;
    }
    release(sampler);
    return NULL;
}
