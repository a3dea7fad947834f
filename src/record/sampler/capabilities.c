#include "record/sampler/capabilities.h"

#include "core/base/text.h"
#include "record/process/procfs.h"
#include "record/sampler/host/host.h"
#include "record/sampler/perf_event/request.h"
#include "record/sampler/perf_event/rings.h"
#include "record/sampler/target.h"
#include "sym/kernel/kernel.h"
#include "sym/locate/files.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ALLOW_IN_CONTAINER "docker run --cap-add PERFMON --cap-add SYS_PTRACE ..."

enum {
    AMPLE_RING_BYTES = 1 << 23,
};

/* Takes over `detail` and `remedy`. Where all is allowed, there is nothing to remedy. */
static void add(struct examination *examination, const char *key, const char *title, enum allowance allowance,
                char *detail, char *remedy) {
    struct finding finding = {key, title, allowance};
    finding.detail = detail;
    if (allowance == ALLOWANCE_FULL)
        free(remedy);
    else
        finding.remedy = remedy;
    ARRAY_PUSH(examination->findings, finding);
}

static enum allowance all_or_none(bool allowed) {
    return allowed ? ALLOWANCE_FULL : ALLOWANCE_NONE;
}

static bool has_capability(unsigned number) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 && (sets[number / 32].effective >> number % 32 & 1);
}

static bool is_under_seccomp(void) {
    return procfs_status_number(getpid(), "Seccomp") > 0;
}

/* The event is never enabled. */
static bool may_watch_a_cpu(void) {
    struct perf_event_attr idle = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = 1, .exclude_kernel = 1};
    SCOPED(descriptor_close) int event = perf_event_open_on(&idle, -1, sched_getcpu(), 0);
    return event >= 0;
}

static void add_level(struct examination *examination, const char *key, const char *title, bool allowed, int level,
                      const char *refusal) {
    int64_t paranoid = procfs_kernel_setting("perf_event_paranoid", 0);
    bool is_filtered = refusal && strstr(refusal, "seccomp");
    char *detail =
        refusal ? text_format("refused (%s)", refusal) : text_format("perf_event_paranoid is %" PRId64, paranoid);
    char *remedy = paranoid > level ? text_format("sudo sysctl kernel.perf_event_paranoid=%d", level) : NULL;
    if (is_filtered) {
        free(remedy);
        remedy = text_copy(ALLOW_IN_CONTAINER);
    }
    add(examination, key, title, all_or_none(allowed), detail, remedy);
}

static void examine_counters(struct examination *examination, bool has_events) {
    static const char *const unknown = "unknown without perf events";
    bool has_cycles = has_events && !request_try("cycles:u", CALL_GRAPH_FRAME_POINTERS);
    const char *detail =
        has_cycles ? "cycles is the default event" : "no PMU, as in most virtual machines: cpu-clock is used";
    add(examination, "pmu", "Hardware counters", all_or_none(has_cycles), text_copy(has_events ? detail : unknown),
        NULL);
    bool has_branches = has_cycles && !request_try("cycles:u", CALL_GRAPH_LBR);
    detail = has_branches ? "--call-graph lbr works" : "not on this CPU: use --call-graph dwarf, or fp";
    add(examination, "lbr", "LBR call stacks", all_or_none(has_branches), text_copy(has_events ? detail : unknown),
        NULL);
}

static void examine_locked_memory(struct examination *examination, bool has_events) {
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    OWNED char *setting = limit.rlim_cur == RLIM_INFINITY ? text_copy("unlimited")
                                                          : text_format("%" PRIu64, (uint64_t)limit.rlim_cur / 1024);
    struct rings rings = {0};
    struct error error;
    size_t bytes =
        has_events && rings_open(&rings, AMPLE_RING_BYTES, 2 * (LARGEST_STACK_COPY + 8), &error) ? rings.bytes : 0;
    rings_close(&rings);
    enum allowance allowance = bytes ? ALLOWANCE_LIMITED : ALLOWANCE_NONE;
    add(examination, "locked_memory", "Locked memory",
        bytes >= AMPLE_RING_BYTES / 4 || !has_events ? ALLOWANCE_FULL : allowance,
        has_events ? text_format("ulimit -l is %s, which leaves %zu KB of buffer on each CPU", setting, bytes / 1024)
                   : text_format("ulimit -l is %s; ptrace needs none", setting),
        text_format("sudo sysctl kernel.perf_event_mlock_kb=%d", (AMPLE_RING_BYTES + getpagesize()) / 1024));
}

static bool examine_ptrace(struct examination *examination) {
    static const char *const title = "ptrace and --wall";
    int64_t scope = procfs_kernel_setting("yama/ptrace_scope", -1);
    bool is_privileged = has_capability(CAP_SYS_PTRACE);
    if (!HOST_READS_THREADS)
        add(examination, "ptrace", title, ALLOWANCE_NONE, text_copy("on x86-64 and aarch64 only"), NULL);
    else if (ptrace_is_filtered())
        add(examination, "ptrace", title, ALLOWANCE_NONE, text_copy("refused by seccomp"),
            text_copy(ALLOW_IN_CONTAINER));
    else if (scope >= 3)
        add(examination, "ptrace", title, ALLOWANCE_NONE, text_copy("ptrace_scope is 3, which lasts until a reboot"),
            NULL);
    else if (scope > 0 && !is_privileged)
        add(examination, "ptrace", title, scope == 1 ? ALLOWANCE_LIMITED : ALLOWANCE_NONE,
            text_format("ptrace_scope is %" PRId64 ": only %s", scope,
                        scope == 1 ? "commands that tuiprof launches" : "for root"),
            text_copy("sudo sysctl kernel.yama.ptrace_scope=0"));
    else
        add(examination, "ptrace", title, ALLOWANCE_FULL,
            text_format("ptrace_scope is %s: %s", scope < 0 ? "absent" : "no obstacle",
                        is_privileged ? "any process" : "your own processes"),
            NULL);
    return ARRAY_LAST(examination->findings).allowance != ALLOWANCE_NONE;
}

static void examine_kernel_names(struct examination *examination) {
    int64_t restriction = procfs_kernel_setting("kptr_restrict", 0);
    bool is_shown = kernel_text_base() != 0;
    add(examination, "kernel_symbols", "Kernel symbols", all_or_none(is_shown),
        text_format("kptr_restrict is %" PRId64 "%s", restriction,
                    is_shown ? "" : ", and /proc/kallsyms hides its addresses"),
        text_copy(KERNEL_SYMBOLS_REMEDY));
}

struct examination capabilities_examine(void) {
    struct examination examination = {0};
    OWNED char *refusal = request_refusal();
    add_level(&examination, "perf_events", "Perf events", !refusal, 2, refusal);
    add_level(&examination, "kernel_stacks", "Kernel stacks",
              !refusal && !request_try("cpu-clock:k", CALL_GRAPH_FRAME_POINTERS), 1, refusal);
    examine_kernel_names(&examination);
    add_level(&examination, "whole_system", "--cgroup and -a", !refusal && may_watch_a_cpu(), 0, refusal);
    examine_counters(&examination, !refusal);
    examine_locked_memory(&examination, !refusal);
    bool has_ptrace = examine_ptrace(&examination);
    bool is_hindered = is_under_seccomp() && ((refusal && strstr(refusal, "seccomp")) || ptrace_is_filtered());
    const char *harmless = is_under_seccomp() ? "a filter is on, but not in the way" : "no filter";
    add(&examination, "seccomp", "Seccomp passes", is_hindered ? ALLOWANCE_LIMITED : ALLOWANCE_FULL,
        text_copy(is_hindered ? "a filter refuses calls that profiling needs" : harmless),
        text_copy(ALLOW_IN_CONTAINER));
    if (!refusal || has_ptrace)
        examination.backend = refusal ? "ptrace" : "perf";
    return examination;
}

void examination_free(struct examination *examination) {
    ARRAY_EACH (finding, examination->findings) {
        free(finding->detail);
        free(finding->remedy);
    }
    ARRAY_FREE(examination->findings);
}
