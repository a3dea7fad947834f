#include "record/live/perf/events.h"

#include "record/live/perf/cgroup.h"
#include "record/live/procfs.h"
#include "sym/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MOST_RESCANS = 4,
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
        return FAIL(error, "too many open files: each thread takes one for each processor and event. Raise the hard "
                           "limit with ulimit -Hn, name threads with -t, or use --backend ptrace");
    if (!is_thread && target >= 0)
        return FAIL(error, "cannot sample the cgroup: %s. It must be in the hierarchy with the perf_event controller",
                    strerror(reason));
    if (is_thread)
        return FAIL(error, "cannot sample %d: %s. Try -e cpu-clock", target, strerror(reason));
    return FAIL(error, "cannot sample on every processor: %s. Try -e cpu-clock", strerror(reason));
}

/* `target` is a thread; or else a cgroup's descriptor, or -1 for everything. An event that is inherited cannot follow a
 * thread from processor to processor, so in each case there is one on each. */
static bool open_events(struct events *events, int target, bool is_thread, struct error *error) {
    unsigned long flags = !is_thread && target >= 0 ? PERF_FLAG_PID_CGROUP : 0;
    for (uint32_t source = 0; source < events->request->events.count; source++) {
        struct perf_event_attr attributes = events->request->events.items[source].attributes;
        attributes.inherit = is_thread;
        attributes.enable_on_exec = events->sampling->child != NULL;
        ARRAY_EACH (ring, events->rings->each) {
            struct perf_event_attr own = attributes;
            int event =
                cores_adapt(&events->cores, ring->cpu, &own) ? perf_event_open_on(&own, target, ring->cpu, flags) : -1;
            if (event < 0) /* older arm64 kernels take no kind, but go by the processor */
                event = perf_event_open_on(&attributes, target, ring->cpu, flags);
            if (event < 0)
                return errno == ESRCH || explain_open(target, is_thread, errno, error);
            ARRAY_PUSH(events->descriptors, event);
            uint64_t id;
            if (ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0 ||
                ioctl(event, PERF_EVENT_IOC_ID, &id) != 0)
                return explain_open(target, is_thread, errno, error);
            perf_decoder_add_id(events->decoder, id, source);
        }
    }
    return true;
}

static bool open_thread(struct events *events, int32_t tid, struct error *error) {
    map_put(&events->opened_threads, (uint32_t)tid, 0);
    return open_events(events, tid, true, error);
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
    ARRAY_EACH (event, events->descriptors)
        ioctl(*event, PERF_EVENT_IOC_ENABLE, 0);
    for (size_t at = 0; at < tracker->processes.count; at++)
        inspector_read_mappings(events->sampling->inspector, tracker->processes.items[at]->pid);
}

/* Processes that are not listed here are looked up in /proc when they are first sampled. */
static bool watch_processors(struct events *events, struct error *error) {
    const char *name = events->sampling->options->cgroup;
    if (name && !(events->cgroup = cgroup_find(name, error)))
        return false;
    SCOPED(descriptor_close) int folder = name ? open(events->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (name && folder < 0)
        return FAIL(error, "cannot open the cgroup %s: %s", events->cgroup, strerror(errno));
    if (!open_events(events, folder, false, error))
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
        events->may_have_twins = scan > 0;
        known = events->opened_threads.entries.count;
    }
    if (!events->descriptors.count)
        return FAIL(error, "%s has exited already", trace_fact(events->decoder->tracker->trace, FACT_TARGET));
    SCOPED(index_array_free) index_array tids = {0};
    ARRAY_EACH (thread, events->opened_threads.entries)
        ARRAY_PUSH(tids, (uint32_t)thread->key);
    enable(events, &tids);
    return true;
}

bool events_open(struct events *events, struct error *error) {
    const struct sampling *sampling = events->sampling;
    events->cores = cores_read("/sys/bus/event_source/devices");
    if (sampling->child)
        return open_thread(events, sampling->child->pid, error);
    return sampling->options->cgroup || sampling->options->whole_system ? watch_processors(events, error)
                                                                        : attach(events, error);
}

int events_first_living(struct events *events) {
    for (; events->ended < events->descriptors.count; events->ended++) {
        struct pollfd event = {.fd = events->descriptors.items[events->ended]};
        if (poll(&event, 1, 0) <= 0)
            return event.fd;
    }
    return -1;
}

uint64_t events_disable(struct events *events) {
    uint64_t lost = 0;
    ARRAY_EACH (event, events->descriptors) {
        uint64_t count_and_lost[2];
        ioctl(*event, PERF_EVENT_IOC_DISABLE, 0);
        if (read(*event, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
            lost += count_and_lost[1];
    }
    return lost;
}

void events_close(struct events *events) {
    ARRAY_EACH (event, events->descriptors)
        descriptor_close(event);
    ARRAY_FREE(events->descriptors);
    map_free(&events->opened_threads);
    map_free(&events->cores.type_of_cpu);
    free(events->cgroup);
}
