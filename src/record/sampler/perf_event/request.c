#include "record/sampler/perf_event/request.h"

#include "core/base/text.h"
#include "record/decode/event.h"
#include "record/decode/sample.h"
#include "record/process/procfs.h"
#include "record/sampler/perf_event/rings.h"
#include "sym/arch/arch.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

static bool describe_stacks(const struct record_options *options, struct perf_event_attr *attributes,
                            struct error *error) {
    const struct arch *arch = arch_of(architecture_of_host());
    attributes->sample_max_stack =
        (uint16_t)LESSER(procfs_kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH), UINT16_MAX);
    if (options->call_graph == CALL_GRAPH_DWARF) {
        if (!arch->perf_registers)
            return FAIL(error, "tuiprof cannot unwind stack copies on this architecture. Use --call-graph fp");
        attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attributes->sample_regs_user = arch->perf_registers;
        attributes->sample_stack_user =
            options->stack_bytes ? LESSER((options->stack_bytes + 7) / 8 * 8, LARGEST_STACK_COPY) : LARGEST_STACK_COPY;
        attributes->exclude_callchain_user = 1;
    } else if (options->call_graph == CALL_GRAPH_FRAME_POINTERS && arch->link_register == LINK_REGISTER_SAMPLED) {
        attributes->sample_type |= PERF_SAMPLE_REGS_USER;
        attributes->sample_regs_user = arch->perf_link_register;
    } else if (options->call_graph == CALL_GRAPH_LBR) {
        if (attributes->type == PERF_TYPE_SOFTWARE)
            return FAIL_AS(
                error, ERROR_USAGE,
                "--call-graph lbr needs a hardware event, such as cycles. Use --call-graph dwarf for others");
        attributes->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attributes->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                         PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS |
                                         BRANCH_HARDWARE_INDEX;
    }
    return true;
}

bool request_describe(const struct record_options *options, const char *name, struct perf_event_attr *attributes,
                      struct error *error) {
    *attributes = (struct perf_event_attr){
        .sample_type =
            PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | COUNTS_WITH_LOST,
        .sample_period = options->period,
        .disabled = 1,
        .exclude_hv = 1,
        .exclude_guest = 1,
        .sample_id_all = 1,
    };
    /* With a fixed period, asking for it in each sample would make a software event sample every occurrence. */
    if (!options->period) {
        attributes->freq = 1;
        attributes->sample_freq = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
        attributes->sample_type |= PERF_SAMPLE_PERIOD;
    }
    if (!event_name_parse(name, attributes, error))
        return false;
    attributes->exclude_callchain_kernel = attributes->exclude_kernel;
    attributes->exclude_idle = options->whole_system && attributes->type == PERF_TYPE_SOFTWARE;
    return describe_stacks(options, attributes, error);
}

/* 0, or why the kernel will not have it. */
static int try_event(struct perf_event_attr *attributes) {
    SCOPED(descriptor_close) int event = perf_event_open_on(attributes, 0, -1, 0);
    return event < 0 ? errno : 0;
}

static bool is_refusal(int reason) {
    return reason == EACCES || reason == EPERM || reason == ENOSYS;
}

/* Gives up, in turn, what older kernels and unprivileged users cannot have. */
static int negotiate(struct perf_event_attr *attributes) {
    for (;;) {
        int reason = try_event(attributes);
        if (is_refusal(reason) && !attributes->exclude_kernel && !attributes->exclude_user)
            attributes->exclude_kernel = attributes->exclude_callchain_kernel = 1;
        else if (reason == EINVAL && (attributes->read_format & COUNTS_WITH_LOST))
            attributes->read_format &= ~(uint64_t)COUNTS_WITH_LOST;
        else if (reason == EINVAL && attributes->build_id)
            attributes->build_id = 0;
        else if (reason == EINVAL && (attributes->branch_sample_type & BRANCH_HARDWARE_INDEX))
            attributes->branch_sample_type &= ~(uint64_t)BRANCH_HARDWARE_INDEX;
        else if ((reason == EINVAL || reason == EOPNOTSUPP) && attributes->exclude_guest)
            attributes->exclude_guest = attributes->exclude_hv = 0;
        else
            return reason;
    }
}

/* A PMU refuses a precision that it lacks with EINVAL or, on AMD, EOPNOTSUPP; so each lower one is tried. */
static int negotiate_precision(struct perf_event_attr *attributes) {
    for (struct perf_event_attr wanted = *attributes;; wanted.precise_ip--) {
        *attributes = wanted;
        int reason = negotiate(attributes);
        if (!reason || !wanted.precise_ip)
            return reason;
    }
}

int request_try(const char *name, enum call_graph call_graph) {
    struct perf_event_attr attributes;
    struct error error;
    if (!request_describe(&(struct record_options){.frequency = 1, .call_graph = call_graph}, name, &attributes,
                          &error))
        return EINVAL;
    return negotiate(&attributes);
}

char *request_refusal(void) {
    int reason = request_try("cpu-clock:u", CALL_GRAPH_FRAME_POINTERS);
    int64_t paranoid = procfs_kernel_setting("perf_event_paranoid", 0);
    if (!reason)
        return NULL;
    if (reason == EACCES && paranoid > 2)
        return text_format("perf_event_paranoid is %" PRId64, paranoid);
    return text_copy(procfs_status_number(getpid(), "Seccomp") > 0 ? "by seccomp, as in most containers"
                                                                   : strerror(reason));
}

static bool explain(const char *name, const struct perf_event_attr *attributes, int reason, struct error *error) {
    int64_t paranoid = procfs_kernel_setting("perf_event_paranoid", 0);
    if (is_refusal(reason) && attributes->exclude_user)
        return FAIL(error,
                    "%s samples the kernel, which perf_event_paranoid %" PRId64
                    " forbids. Run as root, or allow it with: sudo sysctl kernel.perf_event_paranoid=1",
                    name, paranoid);
    if (is_refusal(reason) && paranoid > 2)
        return FAIL(error,
                    "perf events are refused: perf_event_paranoid is %" PRId64
                    ". Allow them with: sudo sysctl kernel.perf_event_paranoid=2",
                    paranoid);
    if (is_refusal(reason))
        return FAIL(error,
                    "perf events are refused (%s), as in most containers. `tuiprof doctor` says how to allow them",
                    strerror(reason));
    if (attributes->branch_sample_type)
        return FAIL(error,
                    "this machine cannot record LBR call stacks (%s): they take an Intel CPU from Haswell on, "
                    "and virtual machines seldom have them. Use --call-graph dwarf, or fp",
                    strerror(reason));
    if (reason == ENOENT || reason == ENODEV || reason == EOPNOTSUPP)
        return FAIL(
            error,
            "this machine cannot sample %s: it has no such counter, as is usual in virtual machines. Use -e cpu-clock",
            name);
    return FAIL(error, "the kernel will not sample %s: %s. Try -e cpu-clock", name, strerror(reason));
}

static bool add_event(struct perf_request *request, const struct record_options *options, const char *name,
                      struct trace *trace, struct error *error) {
    struct perf_event_attr attributes;
    if (!request_describe(options, name, &attributes, error))
        return false;
    bool wanted_kernel = !attributes.exclude_kernel;
    unsigned wanted_precision = attributes.precise_ip;
    int reason = negotiate_precision(&attributes);
    if (reason)
        return explain(name, &attributes, reason, error);
    bool is_in_kernel = attributes.type == PERF_TYPE_SOFTWARE && (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                                  attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS);
    if (wanted_kernel && attributes.exclude_kernel && is_in_kernel) {
        attributes.exclude_user = 1;
        return explain(name, &attributes, EACCES, error);
    }
    if (wanted_kernel && attributes.exclude_kernel)
        trace_notice(trace,
                     "Only user space is sampled, so time in the kernel %s: perf_event_paranoid is %" PRId64
                     ". To see the kernel: sudo sysctl kernel.perf_event_paranoid=1",
                     options->wall ? "has no stack, and counts as [unattributed]" : "is not counted",
                     procfs_kernel_setting("perf_event_paranoid", 2));
    if (attributes.precise_ip < wanted_precision && !strchr(strchr(name, ':'), 'P'))
        trace_notice(trace, "%s is sampled at precision %u, the most that this CPU has for it. :P asks for that.", name,
                     (unsigned)attributes.precise_ip);
    ARRAY_PUSH(request->events, {text_copy(name), attributes, wanted_kernel && attributes.exclude_kernel});
    return true;
}

bool request_make(struct perf_request *request, const struct record_options *options, struct trace *trace,
                  struct error *error) {
    *request = (struct perf_request){0};
    request_describe(&(struct record_options){.period = 1, .call_graph = CALL_GRAPH_FRAME_POINTERS}, "dummy:u",
                     &request->side_band, error);
    request_add_side_band(&request->side_band, true);
    negotiate(&request->side_band);
    struct record_options allowed = *options;
    uint64_t limit = (uint64_t)procfs_kernel_setting("perf_event_max_sample_rate", INT64_MAX);
    if (options->frequency > limit)
        return FAIL(error,
                    "%" PRIu64 " Hz is above the kernel's limit of %" PRIu64 ". Ask for -F %" PRIu64
                    " or less, or raise it with: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
                    options->frequency, limit, limit, options->frequency);
    if (!options->frequency)
        allowed.frequency = LESSER(DEFAULT_FREQUENCY, limit);
    ARRAY_EACH (name, options->events)
        if (!add_event(request, &allowed, *name, trace, error))
            return false;
    if (request->events.count || (!options->wall && add_event(request, &allowed, "cycles", trace, error)))
        return true;
    if (options->call_graph == CALL_GRAPH_LBR)
        return options->wall && FAIL_AS(error, ERROR_USAGE, "--wall cannot use LBR. Use --call-graph dwarf, or fp");
    return add_event(request, &allowed, "cpu-clock", trace, error);
}

void request_free(struct perf_request *request) {
    ARRAY_EACH (event, request->events)
        free(event->name);
    ARRAY_FREE(request->events);
}
