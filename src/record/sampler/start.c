#include "record/sampler/start.h"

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
    enum backend_choice backend = sampling->options->backend;
    if (backend == BACKEND_PTRACE)
        return ptrace_sampler_start(sampling, error);
    OWNED char *refusal = backend == BACKEND_AUTO ? request_refusal() : NULL;
    return refusal ? fall_back(sampling, refusal, error) : perf_sampler_start(sampling, error);
}
