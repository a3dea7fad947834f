#include "record/sampler/target.h"

#include "core/base/text.h"
#include "record/process/procfs.h"
#include "record/sampler/host/host.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ptrace.h>
#include <unistd.h>

static bool check_one(struct trace *trace, int32_t id, bool is_process, struct error *error) {
    const char *kind = is_process ? "process" : "thread";
    int64_t pid = procfs_status_number(id, "Tgid");
    if (pid < 0)
        return FAIL(error, "there is no %s %d. Find the number with ps or pgrep", kind, id);
    if (pid == getpid())
        return FAIL(error, "%d is this tuiprof itself. Name another %s", id, kind);
    char state = procfs_read_stat(is_process ? procfs_living_thread(id) : id).state;
    if (state == 'Z' || state == 'X' || !state)
        return FAIL(error, "%s %d has exited already, and remains only as a zombie. Name one that runs", kind, id);
    if (state == 'T')
        trace_notice(trace, "%d is stopped, and stays so. To let it run: kill -CONT %d", id, id);
    if (is_process && pid != id)
        trace_notice(trace, "%d is a thread of process %" PRId64 ", all of which is sampled. For it alone, use -t.", id,
                     pid);
    return true;
}

bool target_check(const struct sampling *sampling, struct error *error) {
    const struct record_options *options = sampling->options;
    struct trace *trace = sampling->trace;
    if (options->wall && options->events.count)
        return FAIL_AS(error, ERROR_USAGE, "--wall measures time, so it takes no -e: give one of them");
    if (options->wall && (options->cgroup || options->whole_system))
        return FAIL_AS(error, ERROR_USAGE, "--wall follows processes: use it with -p, -t or a command");
    if (options->wall && !HOST_READS_THREADS)
        return FAIL(error, "--wall works on x86-64 and aarch64 only");
    ARRAY_EACH (pid, options->pids)
        if (!check_one(trace, (int32_t)*pid, true, error))
            return false;
    ARRAY_EACH (tid, options->tids)
        if (!check_one(trace, (int32_t)*tid, false, error))
            return false;
    return true;
}

bool ptrace_is_filtered(void) {
    return ptrace(PTRACE_INTERRUPT, getpid(), NULL, NULL) != 0 && errno != ESRCH;
}

static bool explain_unreadable(int32_t tid, bool is_launched, struct error *error) {
    int64_t scope = procfs_kernel_setting("yama/ptrace_scope", 0);
    /* This link takes the same rights but for Yama's. */
    OWNED char *link = text_format("/proc/%d/exe", tid);
    bool is_ours = readlink(link, (char[1]){0}, 1) > 0;
    if (is_ours && scope >= 3)
        return FAIL(error, "no permission to read %d: kernel.yama.ptrace_scope is 3, which lasts until a reboot", tid);
    if (is_ours && scope)
        return FAIL(error,
                    "no permission to read %d: kernel.yama.ptrace_scope is %" PRId64
                    ". %s with sudo, or allow it with: sudo sysctl kernel.yama.ptrace_scope=0",
                    tid, scope, is_launched || scope > 1 ? "Run tuiprof" : "Launch it from tuiprof, run tuiprof");
    return FAIL(error, "no permission to profile %d: it is another user's, or has changed its privileges. %s", tid,
                geteuid() ? "Run tuiprof with sudo" : "In a container, add --cap-add SYS_PTRACE");
}

static bool check_readable(int32_t tid, bool to_trace, bool is_launched, struct error *error) {
    if (procfs_read_stat(tid).is_kernel_thread)
        return FAIL(error, "%d is a kernel thread, which only perf events can sample: as root, and without --wall",
                    tid);
    OWNED char *place = file_read_line("/proc/%d/syscall", tid);
    if (!place && (errno == EPERM || errno == EACCES))
        return explain_unreadable(tid, is_launched, error);
    int64_t tracer = to_trace ? procfs_status_number(tid, "TracerPid") : 0;
    return tracer <= 0 || FAIL(error, "%d is traced by %" PRId64 " already. Detach that debugger first", tid, tracer);
}

bool target_check_readable(const struct sampling *sampling, bool to_trace, struct error *error) {
    if (to_trace && ptrace_is_filtered())
        return FAIL(error, "a seccomp filter refuses ptrace. In a container, add --cap-add SYS_PTRACE");
    ARRAY_EACH (pid, sampling->options->pids)
        if (!check_readable(procfs_living_thread((int32_t)*pid), to_trace, false, error))
            return false;
    ARRAY_EACH (tid, sampling->options->tids)
        if (!check_readable((int32_t)*tid, to_trace, false, error))
            return false;
    return !sampling->child || check_readable(sampling->child->pid, to_trace, true, error);
}

void target_describe(const struct sampling *sampling) {
    struct trace *trace = sampling->trace;
    const struct record_options *options = sampling->options;
    SCOPED(buffer_free) struct buffer command = {0};
    if (sampling->child) {
        trace_set_metadata(trace, METADATA_TARGET, "%s %d", text_file_name(options->command[0]), sampling->child->pid);
        for (char *const *word = options->command; *word; word++)
            buffer_format(&command, word == options->command ? "%s" : " %s", *word);
        trace_set_metadata(trace, "command", "%s", buffer_text(&command));
    } else if (options->cgroup) {
        trace_set_metadata(trace, METADATA_TARGET, "cgroup %s", options->cgroup);
    } else if (options->whole_system) {
        trace_set_metadata(trace, METADATA_TARGET, "all processes");
    } else {
        uint32_t first = options->pids.count ? options->pids.items[0] : options->tids.items[0];
        size_t others = options->pids.count + options->tids.count - 1;
        OWNED char *name = file_read_line("/proc/%u/comm", first);
        buffer_format(&command, "%s %u", name ? name : "process", first);
        if (others)
            buffer_format(&command, " and %zu more", others);
        trace_set_metadata(trace, METADATA_TARGET, "%s", buffer_text(&command));
    }
}
