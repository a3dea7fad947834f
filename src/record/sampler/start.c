#include "record/sampler/start.h"

#include "record/process/procfs.h"
#include "record/sampler/heap/sampler.h"
#include "record/sampler/perf_event/request.h"
#include "record/sampler/perf_event/sampler.h"
#include "record/sampler/ptrace/sampler.h"
#include "record/sampler/target.h"

#include <sys/utsname.h>
#include <time.h>

static void describe_machine(struct trace *trace) {
    char date[64];
    struct tm parts;
    strftime(date, sizeof date, "%F %T UTC", gmtime_r(&(time_t){time(NULL)}, &parts));
    trace_set_metadata(trace, "recorded", "%s", date);
    struct utsname system;
    if (uname(&system) == 0) {
        trace_set_metadata(trace, "host", "%s", system.nodename);
        trace_set_metadata(trace, "kernel", "%s", system.release);
        trace_set_metadata(trace, "architecture", "%s", system.machine);
    }
    trace_set_metadata(trace, "recorder", "tuiprof " TUIPROF_VERSION);
}

static struct sampler *fall_back(const struct sampling *sampling, const char *refusal, struct error *error) {
    struct error reason;
    struct sampler *sampler = ptrace_sampler_start(sampling, &reason);
    if (sampler)
        trace_notice(
            sampling->trace,
            "Sampling with ptrace, since perf events are refused (%s). `tuiprof doctor` says how to allow them.",
            refusal);
    else
        error_set(error, reason.kind,
                  "perf events are refused (%s), and %s. `tuiprof doctor` says what is allowed here", refusal,
                  reason.text);
    return sampler;
}

struct sampler *sampler_start(const struct sampling *sampling, struct error *error) {
    if (!target_check(sampling, error))
        return NULL;
    target_describe(sampling);
    describe_machine(sampling->trace);
    if (sampling->options->heap)
        return heap_sampler_start(sampling, error);
    return sampler_start_again(sampling, error);
}

struct sampler *sampler_start_again(const struct sampling *sampling, struct error *error) {
    enum backend_choice backend = sampling->options->backend;
    if (backend == BACKEND_PTRACE)
        return ptrace_sampler_start(sampling, error);
    OWNED char *refusal = backend == BACKEND_AUTO ? request_refusal() : NULL;
    return refusal ? fall_back(sampling, refusal, error) : perf_sampler_start(sampling, error);
}

static void add_if_living(index_array *pids, int32_t pid) {
    char state = procfs_read_stat(procfs_living_thread(pid)).state;
    if (pid > 0 && state && !strchr("ZX", state) && !index_array_holds(pids, (uint32_t)pid))
        ARRAY_PUSH(*pids, (uint32_t)pid);
}

bool sampler_plan_wall(const struct sampling *sampling, struct record_options *wall, struct error *error) {
    *wall = *sampling->options;
    wall->wall = true;
    wall->events = (text_array){0};
    wall->period = 0;
    wall->pids = (index_array){0};
    wall->call_graph = wall->call_graph == CALL_GRAPH_LBR ? CALL_GRAPH_DWARF : wall->call_graph;
    if (wall->repeat || wall->heap)
        return FAIL(error, "it does not go with %s. Start again with --wall",
                    wall->heap ? "--heap" : "a --repeat that is under way");
    if (sampling->child)
        ARRAY_PUSH(wall->pids, (uint32_t)sampling->child->pid);
    ARRAY_EACH (pid, sampling->options->pids)
        add_if_living(&wall->pids, (int32_t)*pid);
    for (size_t at = 0; wall->pids.count && !wall->tids.count && at < sampling->unwinder->tracker->processes.count;
         at++)
        add_if_living(&wall->pids, sampling->unwinder->tracker->processes.items[at]->pid);
    for (size_t at = 0; sampling->child && at < wall->pids.count; at++) { /* it grows meanwhile */
        SCOPED(index_array_free) index_array children = {0};
        procfs_list_all_children((int32_t)wall->pids.items[at], &children, NULL, NULL);
        ARRAY_EACH (child, children)
            add_if_living(&wall->pids, (int32_t)*child);
    }
    struct sampling planned = *sampling;
    planned.options = wall;
    return target_check(&planned, error) && target_check_readable(&planned, false, error);
}
