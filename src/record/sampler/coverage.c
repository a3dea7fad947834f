#include "record/sampler/coverage.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/query/health.h"
#include "record/sampler/perf_event/cgroup.h"
#include "sym/locate/files.h"

#include <unistd.h>

enum {
    UPDATE_MILLISECONDS = 250,
    UPDATE_SHARE = 400, /* reading /proc takes at most one part in this many of the time */
    /* Less may be missing for no reason but the kernel's ticks, and the last period of each thread. */
    SLACK_MILLISECONDS = 100,
    SLACK_EVENTS = 1000,
    NOTABLE_POINTS = 5,
};

static uint64_t excess(uint64_t value, uint64_t other) {
    return value > other ? value - other : 0;
}

static struct cpu_time time_beyond(struct cpu_time time, struct cpu_time other) {
    return (struct cpu_time){excess(time.user, other.user), excess(time.system, other.system)};
}

/* Listing the children of thousands of threads outlasts the sampler's buffers. */
static void collect(void *context) {
    struct sampler *sampler = context;
    sampler->collect(sampler, 0);
}

/* A parent is read before its children, so one that it reaps meanwhile is not counted twice. */
static struct cpu_time time_of_tree(const struct coverage *coverage, uint32_t root) {
    struct cpu_time sum = {0};
    SCOPED(index_array_free) index_array pids = {0};
    ARRAY_PUSH(pids, root);
    for (size_t at = 0; at < pids.count; at++) {
        struct procfs_stat stat = procfs_read_stat((int32_t)pids.items[at]);
        cpu_time_add(&sum, stat.own);
        cpu_time_add(&sum, stat.reaped);
        procfs_list_all_children((int32_t)pids.items[at], &pids, coverage->is_counted ? collect : NULL,
                                 coverage->sampler);
    }
    return sum;
}

static struct cpu_time time_of_attached(struct coverage *coverage) {
    const struct record_options *options = coverage->sampling->options;
    struct cpu_time sum = {0};
    struct cpu_time unsampled = {0};
    SCOPED(map_free) struct map counted = {0};
    ARRAY_EACH (id, options->pids) {
        uint32_t pid = (uint32_t)procfs_status_number((int32_t)*id, "Tgid");
        if (map_get(&counted, pid) == NONE)
            cpu_time_add(&sum, time_of_tree(coverage, pid));
        map_put(&counted, pid, 0);
    }
    ARRAY_EACH (tid, options->tids) {
        OWNED char *line = file_read_line("/proc/%u/task/%u/stat", *tid, *tid);
        if (line && map_get(&counted, (uint32_t)procfs_status_number((int32_t)*tid, "Tgid")) == NONE)
            cpu_time_add(&sum, procfs_parse_stat(line).own);
    }
    ARRAY_EACH (child, coverage->earlier_children) {
        cpu_time_add(&child->spent, time_beyond(time_of_tree(coverage, child->pid), child->spent));
        cpu_time_add(&unsampled, child->spent);
    }
    return time_beyond(sum, unsampled);
}

/* "cpu  USER NICE SYSTEM IDLE ...", in ticks. */
static bool read_system_time(struct cpu_time *time) {
    OWNED char *line = file_read_line("/proc/stat");
    char *at = line ? strchr(line, ' ') : NULL;
    uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    for (int field = 0; at && field < 3; field++)
        *(field < 2 ? &time->user : &time->system) += strtoull(at, &at, 10) * tick;
    return at != NULL;
}

static bool read_time(struct coverage *coverage, struct cpu_time *time) {
    const struct sampling *sampling = coverage->sampling;
    const struct child *child = sampling->child;
    *time = (struct cpu_time){0};
    if (sampling->options->whole_system)
        return read_system_time(time);
    if (sampling->options->cgroup)
        return cgroup_read_time(sampling->options->cgroup, time);
    if (child)
        *time = child->status >= 0 ? child->spent : time_of_tree(coverage, (uint32_t)child->pid);
    else
        *time = time_of_attached(coverage);
    return true;
}

void coverage_init(struct coverage *coverage, const struct sampling *sampling, struct sampler *sampler) {
    *coverage = (struct coverage){sampling, sampler, .told_percent = -1};
    SCOPED(index_array_free) index_array children = {0};
    ARRAY_EACH (pid, sampling->options->pids)
        procfs_list_all_children((int32_t)*pid, &children, NULL, NULL);
    ARRAY_EACH (child, children)
        ARRAY_PUSH(coverage->earlier_children, {*child});
    coverage->is_counted = read_time(coverage, &coverage->at_start);
}

void coverage_begin(struct coverage *coverage) {
    if (!coverage->sampling->child && coverage->sampling->options->wall)
        read_time(coverage, &coverage->at_start);
}

void coverage_free(struct coverage *coverage) {
    ARRAY_FREE(coverage->earlier_children);
}

/* Shares of the whole. */
struct comparison {
    double held, in_refused_kernel;
    bool whole_is_notable, missing_is_notable;
};

static struct comparison compare(const struct coverage *coverage) {
    struct sampler *sampler = coverage->sampler;
    const struct sampler_reach *reach = &sampler->reach;
    uint64_t weight = coverage->sampling->unwinder->tracker->cpu_weight;
    bool is_clock = coverage->sampling->trace->events.items[0].unit == UNIT_NANOSECONDS;
    struct cpu_time spent = coverage->spent;
    cpu_time_add(&spent, coverage->earlier_time);
    uint64_t time = (reach->excludes_user ? 0 : spent.user) + (reach->excludes_kernel ? 0 : spent.system);
    struct comparison result = {0};
    if (reach->kernel_is_refused && reach->measures_cpu && time)
        result.in_refused_kernel = (double)spent.system / (double)time;
    uint64_t whole = (is_clock && coverage->is_counted) || !sampler->count
                         ? time
                         : coverage->earlier_count + sampler->count(sampler);
    /* A counter leaves out the kernel when the samples do; CPU time does not. */
    result.held = whole ? (double)weight / (double)whole * (is_clock ? 1 : 1 - result.in_refused_kernel) : 1;
    double size = (double)(reach->measures_cpu && !is_clock ? time : whole);
    double slack = reach->measures_cpu ? SLACK_MILLISECONDS * MILLISECOND : SLACK_EVENTS;
    result.whole_is_notable = size >= slack;
    result.missing_is_notable = size * (1 - result.held) >= slack;
    return result;
}

static char *describe(const struct coverage *coverage, struct comparison comparison, int percent) {
    const struct sampling *sampling = coverage->sampling;
    const struct sampler_reach *reach = &coverage->sampler->reach;
    const struct trace *trace = sampling->trace;
    struct buffer text = {0};
    buffer_format(&text, "%d%% of the %s's %s", percent, sampling->child ? "command" : "target",
                  reach->measures_cpu ? "CPU time" : trace->events.items[0].name);
    if (percent >= LOW_COVERAGE_PERCENT)
        return buffer_take_text(&text);
    double missing = 1 - comparison.held;
    if (comparison.in_refused_kernel >= missing / 4)
        buffer_format(&text, ". %.0f%% was in the kernel, which takes: sudo sysctl kernel.perf_event_paranoid=1",
                      100 * comparison.in_refused_kernel);
    if (trace->lost || trace->throttled)
        buffer_add_text(&text, ". Samples were lost or throttled: lower the rate with -F");
    else if (comparison.held < (1 - comparison.in_refused_kernel) * 0.7 || comparison.in_refused_kernel < missing / 4)
        buffer_format(&text, ". The rest was %s", reach->blind_spot);
    return buffer_take_text(&text);
}

static void tell(struct coverage *coverage, bool is_last) {
    struct comparison comparison = compare(coverage);
    int percent = (int)LESSER(100 * comparison.held + 0.5, 100);
    bool is_low = percent < LOW_COVERAGE_PERCENT;
    bool was_low = coverage->told_percent >= 0 && coverage->told_percent < LOW_COVERAGE_PERCENT;
    if (!comparison.whole_is_notable || (is_low && !comparison.missing_is_notable && !was_low))
        return;
    if (!is_last && is_low == was_low && (!is_low || abs(percent - coverage->told_percent) < NOTABLE_POINTS))
        return;
    coverage->told_percent = percent;
    OWNED char *text = describe(coverage, comparison, percent);
    trace_set_metadata(coverage->sampling->trace, METADATA_COVERAGE, "%s", text);
    if (is_last && is_low)
        trace_notice(coverage->sampling->trace, "The profile holds %s.", text);
}

static void count_time(struct coverage *coverage) {
    struct cpu_time now;
    if (coverage->is_counted && read_time(coverage, &now)) /* it shrinks when a process leaves the target's tree */
        cpu_time_add(&coverage->spent, time_beyond(time_beyond(now, coverage->at_start), coverage->spent));
}

void coverage_update(struct coverage *coverage) {
    if (clock_now() < coverage->due)
        return;
    uint64_t before = clock_thread_time();
    count_time(coverage);
    tell(coverage, false);
    uint64_t cost = clock_thread_time() - before;
    coverage->due = clock_now() + GREATER(UPDATE_MILLISECONDS * MILLISECOND, cost * UPDATE_SHARE);
}

void coverage_stop(struct coverage *coverage) {
    count_time(coverage);
}

void coverage_finish(struct coverage *coverage) {
    tell(coverage, true);
}

void coverage_finish_run(struct coverage *coverage) {
    cpu_time_add(&coverage->earlier_time, coverage->spent);
    coverage->earlier_count += coverage->sampler->count ? coverage->sampler->count(coverage->sampler) : 0;
    coverage->at_start = coverage->spent = (struct cpu_time){0};
}
