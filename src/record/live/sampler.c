#include "record/live/sampler.h"

#include "core/base/buffer.h"
#include "core/base/text.h"
#include "record/live/perf_sampler.h"
#include "sym/files.h"

#include <sys/utsname.h>
#include <time.h>

static bool check_exists(const index_array *ids, const char *kind, struct error *error) {
    ARRAY_EACH (id, *ids)
        if (procfs_status_number((int32_t)*id, "Tgid") < 0)
            return FAIL(error, "there is no %s %u. Find the number with ps or pgrep", kind, *id);
    return true;
}

static void describe_target(const struct sampling *sampling, struct trace *trace) {
    const struct record_options *options = sampling->options;
    SCOPED(buffer_free) struct buffer command = {0};
    if (sampling->child) {
        trace_set_fact(trace, FACT_TARGET, "%s %d", text_file_name(options->command[0]), sampling->child->pid);
        for (char *const *word = options->command; *word; word++)
            buffer_format(&command, word == options->command ? "%s" : " %s", *word);
        trace_set_fact(trace, "command", "%s", buffer_text(&command));
    } else if (options->cgroup) {
        trace_set_fact(trace, FACT_TARGET, "cgroup %s", options->cgroup);
    } else if (options->whole_system) {
        trace_set_fact(trace, FACT_TARGET, "all processes");
    } else {
        uint32_t first = options->pids.count ? options->pids.items[0] : options->tids.items[0];
        size_t others = options->pids.count + options->tids.count - 1;
        OWNED char *name = file_read_line("/proc/%u/comm", first);
        buffer_format(&command, "%s %u", name ? name : "process", first);
        if (others)
            buffer_format(&command, " and %zu more", others);
        trace_set_fact(trace, FACT_TARGET, "%s", buffer_text(&command));
    }
}

static void describe_machine(struct trace *trace) {
    char date[64];
    struct tm parts;
    strftime(date, sizeof date, "%F %T UTC", gmtime_r(&(time_t){time(NULL)}, &parts));
    trace_set_fact(trace, "recorded", "%s", date);
    struct utsname system;
    if (uname(&system) == 0) {
        trace_set_fact(trace, "host", "%s", system.nodename);
        trace_set_fact(trace, "kernel", "%s", system.release);
        trace_set_fact(trace, "architecture", "%s", system.machine);
    }
    trace_set_fact(trace, "recorder", "tuiprof " TUIPROF_VERSION);
}

struct sampler *sampler_start(const struct sampling *sampling, struct error *error) {
    struct trace *trace = sampling->unwinder->tracker->trace;
    if (!check_exists(&sampling->options->pids, "process", error) ||
        !check_exists(&sampling->options->tids, "thread", error))
        return NULL;
    describe_target(sampling, trace);
    describe_machine(trace);
    return perf_sampler_start(sampling, error);
}
