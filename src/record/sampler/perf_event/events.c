#include "record/sampler/perf_event/events.h"

#include "core/base/clock.h"
#include "record/process/procfs.h"
#include "record/sampler/perf_event/cgroup.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#ifdef __x86_64__
#define HOST_NAMES_KINDS_OF_CORE true
#else
#define HOST_NAMES_KINDS_OF_CORE false
#endif

enum {
    MOST_RESCANS = 4,
    EVENTS_A_DRAIN = 64,
    SPARE_DESCRIPTORS = 64,
    LEAVER_MILLISECONDS = 20, /* of CPU time outside the cgroup, between two checks */
};

static bool explain_open(int32_t target, bool is_thread, int reason, struct error *error) {
    bool is_refusal = reason == EACCES || reason == EPERM;
    if (is_refusal && !is_thread)
        return FAIL(error,
                    "no permission to sample a cgroup or the whole system: perf_event_paranoid is %" PRId64
                    ". Run tuiprof with sudo, or allow it with: sudo sysctl kernel.perf_event_paranoid=0",
                    procfs_kernel_setting("perf_event_paranoid", 2));
    if (is_refusal)
        return FAIL(error, "no permission to profile %d: it is %s. Run tuiprof with sudo", target,
                    procfs_read_stat(target).is_kernel_thread ? "a kernel thread"
                                                              : "another user's, or has changed its privileges");
    if (reason == EMFILE || reason == ENFILE)
        return FAIL(error, "too many open files: each thread takes one for each CPU and event. Raise the hard "
                           "limit with ulimit -Hn, name threads with -t, or use --backend ptrace");
    if (!is_thread && target >= 0)
        return FAIL(error, "cannot sample the cgroup: %s. It must be in the hierarchy with the perf_event controller",
                    strerror(reason));
    if (is_thread)
        return FAIL(error, "cannot sample %d: %s. Try -e cpu-clock", target, strerror(reason));
    return FAIL(error, "cannot sample on every CPU: %s. Try -e cpu-clock", strerror(reason));
}

/* -1, with errno set, on failure. */
static int open_on_cpu(const struct events *events, struct perf_event_attr attributes, int target, int cpu,
                       unsigned long flags) {
    struct perf_event_attr own = attributes;
    if (!cores_adapt(&events->cores, cpu, &own))
        return perf_event_open_on(&attributes, target, cpu, flags);
    for (;; own.precise_ip--) {
        int event = perf_event_open_on(&own, target, cpu, flags);
        if (event >= 0)
            return event;
        if (!own.precise_ip) /* older arm64 kernels take no kind, but go by the CPU */
            return HOST_NAMES_KINDS_OF_CORE ? -1 : perf_event_open_on(&attributes, target, cpu, flags);
    }
}

static bool is_lacking(int reason) {
    return reason == ENOENT || reason == EINVAL || reason == EOPNOTSUPP || reason == ENODEV;
}

/* `target` is a thread if the event is inherited; or else a cgroup's descriptor, or -1 for everything. An event that is
 * inherited cannot follow a thread from CPU to CPU, so in each case there is one on each. */
static bool open_source(struct events *events, event_set *set, uint32_t source, struct perf_event_attr attributes,
                        int target, struct error *error) {
    bool is_thread = attributes.inherit;
    size_t before = set->count;
    int lack = 0;
    SCOPED(buffer_free) struct buffer refusers = {0};
    ARRAY_EACH (ring, events->rings->each) {
        int event =
            open_on_cpu(events, attributes, target, ring->cpu, !is_thread && target >= 0 ? PERF_FLAG_PID_CGROUP : 0);
        if (event < 0 && is_lacking(errno) && events->cores.type_of_cpu.entries.count &&
            attributes.type != PERF_TYPE_SOFTWARE) {
            lack = errno;
            buffer_format(&refusers, refusers.count ? ",%d" : "%d", ring->cpu);
            continue;
        }
        if (event < 0)
            return errno == ESRCH || explain_open(target, is_thread, errno, error);
        ARRAY_PUSH(*set, {event, source});
        uint64_t id;
        if (ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0 ||
            ioctl(event, (ioctl_request)PERF_EVENT_IOC_ID, &id) != 0)
            return explain_open(target, is_thread, errno, error);
        perf_decoder_add_id(events->decoder, id, source);
    }
    if (lack && set->count == before)
        return explain_open(target, is_thread, lack, error);
    if (lack)
        trace_notice(
            events->sampling->trace,
            "%s is not sampled on CPUs %s, whose kind of core refuses it. Keep the program off them with taskset.",
            events->request->events.items[source].name, buffer_text(&refusers));
    return true;
}

static bool open_events(struct events *events, event_set *set, int target, bool is_thread, struct error *error) {
    const struct perf_request *request = events->request;
    for (uint32_t source = 0; source < request->events.count + events->has_own_side_band; source++) {
        struct perf_event_attr attributes =
            source < request->events.count ? request->events.items[source].attributes : request->side_band;
        if (!source && !events->has_own_side_band)
            request_add_side_band(&attributes, request->side_band.build_id);
        attributes.context_switch = attributes.task && events->sampling->options->wall;
        attributes.inherit = is_thread;
        attributes.enable_on_exec = is_thread && sampling_awaits_exec(events->sampling) && set == &events->active;
        if (!open_source(events, set, source, attributes, target, error))
            return false;
    }
    return true;
}

static bool open_cgroup(struct events *events, const char *path, struct error *error) {
    SCOPED(descriptor_close) int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 ? open_events(events, &events->active, folder, false, error)
                       : FAIL(error, "cannot open the cgroup %s: %s", path, strerror(errno));
}

static void set_enable(const event_set *set, bool enabled) {
    ARRAY_EACH (event, *set)
        ioctl(event->descriptor, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void switch_active(struct events *events, bool enabled) {
    for (size_t at = 0; at < events->active.count; at += EVENTS_A_DRAIN) {
        set_enable(&(event_set){events->active.items + at, LESSER(events->active.count - at, EVENTS_A_DRAIN)}, enabled);
        if (at)
            events->drain(events);
    }
}

static void set_close(event_set *set) {
    ARRAY_EACH (event, *set)
        descriptor_close(&event->descriptor);
    ARRAY_FREE(*set);
}

static void remove_own_cgroup(struct events *events) {
    if (events->own_cgroup)
        cgroup_remove(events->own_cgroup);
    free(events->own_cgroup);
    events->own_cgroup = NULL;
}

static bool launch_in_cgroup(struct events *events, int32_t pid) {
    struct error unused;
    if (events->sampling->options->wall || !(events->own_cgroup = cgroup_create()))
        return false;
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .inherit = 1,
                                    .exclude_kernel = 1};
    ARRAY_PUSH(events->task_clock, {perf_event_open_on(&clock, pid, -1, 0)});
    if (events->task_clock.items->descriptor >= 0 && open_cgroup(events, events->own_cgroup, &unused) &&
        open_events(events, &events->inactive, pid, true, &unused) &&
        cgroup_add_process(events->own_cgroup, (uint32_t)pid)) {
        set_enable(&events->active, true);
        return true;
    }
    set_close(&events->task_clock);
    set_close(&events->active);
    set_close(&events->inactive);
    remove_own_cgroup(events);
    return false;
}

static bool open_thread(struct events *events, int32_t tid, struct error *error) {
    map_put(&events->opened_threads, (uint32_t)tid, 0);
    return open_events(events, &events->active, tid, true, error);
}

/* Names and mappings are read twice: first so that the slow opening of binaries costs no samples, and again once the
 * kernel reports changes, so that none is missed. */
static void enable(struct events *events, const index_array *tids) {
    struct tracker *tracker = events->decoder->tracker;
    ARRAY_EACH (tid, *tids) {
        int64_t pid = procfs_status_number((int32_t)*tid, "Tgid");
        if (pid > 0)
            tracker_task(tracker, (int32_t)pid, (int32_t)*tid);
    }
    if (events->opened_threads.entries.count)
        switch_active(events, true);
    else
        set_enable(&events->active, true);
    for (size_t at = 0; at < tracker->processes.count; at++)
        inspector_read_mappings(events->sampling->inspector, tracker->processes.items[at]->pid);
}

/* Processes that are not listed here are looked up in /proc when they are first sampled. */
static bool watch_cpus(struct events *events, struct error *error) {
    const char *name = events->sampling->options->cgroup;
    if (name && !(events->cgroup = cgroup_find(name, error)))
        return false;
    if (!(name ? open_cgroup(events, events->cgroup, error) : open_events(events, &events->active, -1, false, error)))
        return false;
    SCOPED(index_array_free) index_array pids = {0};
    if (name)
        cgroup_list_processes(events->cgroup, &pids);
    enable(events, &pids);
    return true;
}

static bool open_new_threads(struct events *events, struct error *error) {
    const struct record_options *options = events->sampling->options;
    SCOPED(index_array_free) index_array tids = {0};
    ARRAY_EACH (tid, options->tids)
        ARRAY_PUSH(tids, *tid);
    ARRAY_EACH (pid, options->pids)
        procfs_list_threads((int32_t)*pid, &tids);
    struct rlimit limit;
    if (!events->active.count && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        events->has_own_side_band &=
            tids.count * events->rings->each.count * (events->request->events.count + 1) + SPARE_DESCRIPTORS <=
            limit.rlim_cur;
    ARRAY_EACH (tid, tids)
        if (map_get(&events->opened_threads, *tid) == NONE && !open_thread(events, (int32_t)*tid, error))
            return false;
    return true;
}

static bool attach(struct events *events, struct error *error) {
    size_t known = 0;
    for (int scan = 0; scan <= MOST_RESCANS; scan++) {
        if (!open_new_threads(events, error))
            return false;
        if (events->opened_threads.entries.count == known)
            break;
        events->may_have_duplicates = scan > 0;
        known = events->opened_threads.entries.count;
    }
    return events->active.count ||
           FAIL(error, "%s has exited already", trace_metadata(events->decoder->tracker->trace, METADATA_TARGET));
}

void events_enable(struct events *events) {
    SCOPED(index_array_free) index_array tids = {0};
    ARRAY_EACH (thread, events->opened_threads.entries)
        ARRAY_PUSH(tids, (uint32_t)thread->key);
    if (tids.count && !sampling_awaits_exec(events->sampling))
        enable(events, &tids);
}

bool events_open(struct events *events, struct error *error) {
    const struct sampling *sampling = events->sampling;
    events->cores = cores_read("/sys/bus/event_source/devices");
    events->has_own_side_band = true;
    if (sampling_awaits_exec(sampling))
        return launch_in_cgroup(events, sampling->child->pid) || open_thread(events, sampling->child->pid, error);
    return sampling->options->cgroup || sampling->options->whole_system ? watch_cpus(events, error)
                                                                        : attach(events, error);
}

int events_first_living(struct events *events) {
    /* An event without a ring seems to have hung up, so the clock does not serve. */
    const event_set *set = events->task_clock.count ? &events->inactive : &events->active;
    for (; events->ended < set->count; events->ended++) {
        struct pollfd event = {.fd = set->items[events->ended].descriptor};
        if (poll(&event, 1, 0) <= 0)
            return event.fd;
    }
    return -1;
}

void events_disable(struct events *events) {
    switch_active(events, false);
}

struct reading {
    uint64_t count, time_running, lost;
};

static struct reading read_sources(const event_set *set, uint32_t first, uint32_t last) {
    struct reading sum = {0};
    ARRAY_EACH (event, *set) {
        struct reading one = {0};
        if (event->source >= first && event->source <= last && read(event->descriptor, &one, sizeof one) > 0)
            sum = (struct reading){sum.count + one.count, sum.time_running + one.time_running, sum.lost + one.lost};
    }
    return sum;
}

bool events_follow_leavers(struct events *events) {
    if (!events->task_clock.count)
        return false;
    uint32_t side_band = (uint32_t)events->request->events.count;
    uint64_t outside = read_sources(&events->task_clock, 0, 0).time_running;
    outside -= read_sources(&events->active, side_band, side_band).time_running;
    SWAP(outside, events->time_outside);
    if ((int64_t)(events->time_outside - outside) < (int64_t)(LEAVER_MILLISECONDS * MILLISECOND))
        return false;
    set_enable(&events->active, false);
    SWAP(events->active, events->inactive);
    set_enable(&events->active, true);
    set_close(&events->task_clock);
    return true;
}

struct event_counts events_count(const struct events *events) {
    uint32_t side_band = (uint32_t)events->request->events.count;
    struct event_counts counts = {.knows_losses = events->request->side_band.read_format & COUNTS_WITH_LOST};
    ARRAY_EACH (event, events->request->events)
        counts.knows_losses &= (event->attributes.read_format & COUNTS_WITH_LOST) != 0;
    const event_set *sets[] = {&events->active, &events->inactive};
    for (size_t at = 0; at < COUNT_OF(sets); at++) {
        struct reading first = read_sources(sets[at], 0, 0);
        counts.first_event += first.count;
        counts.lost_samples += first.lost + read_sources(sets[at], 1, side_band - 1).lost;
        counts.lost_side_band +=
            events->has_own_side_band ? read_sources(sets[at], side_band, side_band).lost : first.lost;
    }
    return counts;
}

void events_close(struct events *events) {
    set_close(&events->active);
    set_close(&events->inactive);
    set_close(&events->task_clock);
    remove_own_cgroup(events);
    map_free(&events->opened_threads);
    map_free(&events->cores.type_of_cpu);
    free(events->cgroup);
}
