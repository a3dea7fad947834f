#include "record/sampler/perf_event/deep_stacks.h"

#include "core/base/clock.h"
#include "record/sampler/ptrace/stops.h"
#include "record/sampler/target.h"

#include <unistd.h>

enum {
    STOP_SHARE = 20,        /* a thread is stopped for at most one part in this many of its time */
    OWN_SHARE = 3,          /* and deep stacks take at most one part in this many of a CPU of ours */
    WAKE_MICROSECONDS = 60, /* what a stop costs beyond the time that the tracer sees */
    DEPTH_SLACK_BYTES = 1024,
    STALE_MILLISECONDS = 50,
    SMOOTHING_STOPS = 8,
    STARVED_PERIODS = 24, /* without a stop: the trigger's signal does not get through */
    LET_GO_STOPS = 2000,  /* in a row, with a shallow stack */
    FIRST_RETRY_MILLISECONDS = 50,
    HURRY_MILLISECONDS = 2,
    FIRST_HURRY_MILLISECONDS = 100,
    IDLE_SECONDS = 5, /* without a deep stack: the tracer ends */
};

#define DEEP "are deeper than the 64 KB that the kernel copies"

enum thread_mode {
    MODE_FREE,
    MODE_HELD,
    MODE_INTERRUPTED, /* for one that cannot be held: its deep samples ask for a stop, which comes a little later */
    MODE_REFUSED,
};

struct withheld_sample {
    struct tracked_sample cost;
    struct truncation truncation;
    bool is_in_kernel;
    uint64_t user_state; /* see hash_registers */
    size_t address_count;
};

struct deep_thread {
    int32_t pid, tid;
    enum thread_mode mode;
    bool awaits_stop;
    const char *cause; /* for its deep samples in user mode that have to stand */
    uint64_t retry_time, retry_delay;
    struct order order;
    uint64_t ordered_at;
    uint64_t period;     /* between two stops, in events */
    uint64_t copy_bytes; /* the kernel's, when it last fell short */
    uint64_t stop_cost, own_cost, shallow_stops;
    uint64_t stopped_at, stopped_state;
    int64_t unpaid_weight; /* of the samples that were thinned out */

    ARRAY(struct withheld_sample) withheld;
    index_array withheld_addresses;
    uint64_t withheld_weight; /* in user mode */
};

/* NULL where a thread may be stopped for its stack. */
static const char *find_obstacle(const struct sampling *sampling, const struct perf_event_attr *event) {
    const struct record_options *options = sampling->options;
    if (options->stack_bytes)
        return BEYOND_CHOSEN_COPY;
    if (options->whole_system || options->cgroup)
        return DEEP ". Whole ones take -p or a command";
    if (event->precise_ip || event->exclude_user || !HOST_READS_THREADS ||
        (event->type == PERF_TYPE_SOFTWARE && event_describe(event, NULL).unit != UNIT_NANOSECONDS))
        return DEEP ". Whole ones take cycles or cpu-clock as the first event, without :p or :k";
    return NULL;
}

void deep_stacks_init(struct deep_stacks *deep, const struct sampling *sampling, struct perf_decoder *decoder) {
    const struct perf_event_attr *event = &decoder->sources.items[0].attributes;
    const char *obstacle = find_obstacle(sampling, event);
    *deep = (struct deep_stacks){sampling, decoder, perf_has_stack_copies(event) && !obstacle,
                                 .last_deep_time = clock_now(), .cpu_count = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN)};
    decoder->beyond_copy = obstacle ? obstacle : DEEP ". Only the first event gets whole ones";
}

static void add_sample(struct deep_stacks *deep, const struct deep_thread *thread, struct tracked_sample cost,
                       struct truncation truncation, const index_array *addresses) {
    struct tracker *tracker = deep->decoder->tracker;
    truncations_add(&deep->decoder->truncations, tracker->trace, truncation);
    tracker_add_sample(tracker, tracker_task(tracker, thread->pid, thread->tid), &cost, addresses);
}

static uint64_t hash_registers(const struct registers *registers) {
    uint64_t hash = registers->pc;
    for (uint32_t left = registers->known; left; left &= left - 1)
        hash = hash_bytes(&registers->values[__builtin_ctz(left)], sizeof(uint64_t), hash);
    return hash;
}

/* Where stops are seldom, the samples that stand are thinned to their rate, so that counts stay in proportion. */
static uint64_t thin(struct deep_thread *thread, uint64_t weight) {
    if (thread->period < 2 * weight)
        return weight;
    thread->unpaid_weight += (int64_t)weight;
    if (thread->unpaid_weight < (int64_t)thread->period / 2)
        return 0;
    thread->unpaid_weight -= (int64_t)thread->period;
    return thread->period;
}

/* Adds the withheld samples, but for those in user mode from `replaced_from` on, and those in the kernel that have the
 * registers of the last stop: the work of stopping a thread and waking it is no part of the program. */
static void settle(struct deep_stacks *deep, struct deep_thread *thread, uint64_t replaced_from) {
    index_array addresses = {thread->withheld_addresses.items};
    ARRAY_EACH (sample, thread->withheld) {
        addresses.items += addresses.count;
        addresses.count = sample->address_count;
        if (sample->is_in_kernel ? sample->user_state == thread->stopped_state : sample->cost.time >= replaced_from)
            continue;
        if (sample->truncation.cause == deep->decoder->beyond_copy)
            sample->truncation.cause = sample->is_in_kernel ? DEEP
                                           ", and were taken in the kernel, where a stop could cut a call short"
                                                            : thread->cause;
        if ((sample->cost.weight = thin(thread, sample->cost.weight)))
            add_sample(deep, thread, sample->cost, sample->truncation, &addresses);
    }
    thread->withheld.count = thread->withheld_addresses.count = 0;
    thread->withheld_weight = 0;
}

static void give_order(struct deep_stacks *deep, struct deep_thread *thread, enum order_kind kind) {
    thread->order.kind = kind;
    thread->ordered_at = clock_now();
    tracer_order(deep->tracer, thread->order);
}

/* It is tried again after a while, and ever more seldom. */
static void fall_back(struct deep_thread *thread, enum thread_mode mode, const char *cause) {
    thread->mode = mode;
    thread->cause = cause;
    thread->retry_delay = GREATER(4 * thread->retry_delay, FIRST_RETRY_MILLISECONDS * MILLISECOND);
    thread->retry_time = clock_now() + thread->retry_delay;
}

static void fall_back_to_interrupts(struct deep_thread *thread) {
    fall_back(thread, MODE_INTERRUPTED,
              DEEP ", in a thread that blocks or ignores signals, and was in a system call when it was to be stopped");
}

static void note_refusal(struct deep_stacks *deep, struct deep_thread *thread) {
    const char *cause =
        DEEP ", and ptrace is refused. Run tuiprof with sudo, or in a container add --cap-add SYS_PTRACE";
    if (procfs_status_number(thread->tid, "TracerPid") > 0)
        cause = DEEP ", and a debugger traces the thread";
    else if (!ptrace_is_filtered() && procfs_kernel_setting("yama/ptrace_scope", 0) > 0)
        cause =
            DEEP ", and kernel.yama.ptrace_scope forbids reading more. Launch the program from tuiprof, or use sudo";
    if (thread->retry_delay && procfs_read_stat(thread->tid).state == 'R') /* one that is ending refuses too */
        trace_notice(deep->decoder->tracker->trace, "Some stacks %s.", cause);
    fall_back(thread, MODE_REFUSED, cause);
}

static void smooth(uint64_t *mean, uint64_t value) {
    *mean = (*mean * (SMOOTHING_STOPS - 1) + LESSER(value, 4 * *mean + MILLISECOND)) / SMOOTHING_STOPS;
}

/* Sets how often it is stopped, by what this stop cost the thread and us. */
static void pace(const struct deep_stacks *deep, struct deep_thread *thread, uint64_t unwinding) {
    uint64_t stop = deep->capture.resumed_at - deep->capture.time;
    smooth(&thread->stop_cost, stop + WAKE_MICROSECONDS * MICROSECOND);
    smooth(&thread->own_cost, stop + unwinding);
    uint64_t rivals = LESSER(deep->threads.count, deep->cpu_count);
    thread->order.least_interval = GREATER(STOP_SHARE * thread->stop_cost, OWN_SHARE * rivals * thread->own_cost);
}

static void apply_stack(struct deep_stacks *deep, struct deep_thread *thread) {
    const struct stack_capture *capture = &deep->capture;
    struct unwinder *unwinder = deep->decoder->unwinder;
    uint64_t began = clock_thread_time();
    struct stack_memory stack = stack_copy_memory(&capture->copy);
    deep->addresses.count = 0;
    enum unwind_end end =
        unwinder_walk(unwinder, tracker_task(unwinder->tracker, thread->pid, thread->tid)->process,
                      arch_of(architecture_of_host()), &capture->copy.registers, &stack, &deep->addresses);
    bool is_deep = stack_extent_learn(&thread->order.extent, &capture->copy, unwinder, end) + DEPTH_SLACK_BYTES >=
                   thread->copy_bytes;
    thread->stopped_state = hash_registers(&capture->copy.registers);
    thread->stopped_at = capture->time;
    thread->period = capture->period;
    struct tracked_sample cost = {deep->decoder->sources.items[0].event, STATE_RUNNING, capture->time,
                                  capture->period ? capture->period : thread->withheld_weight};
    /* An interrupt stands for deep samples alone, so a shallow stack cannot take their place. */
    bool counts = cost.weight && (capture->period || is_deep);
    settle(deep, thread, counts ? capture->held_since : UINT64_MAX);
    if (counts)
        add_sample(deep, thread, cost,
                   truncation_of_walk(unwinder, end,
                                      "are deeper than the 64 MB that tuiprof copies, or grew eightfold at once"),
                   &deep->addresses);
    pace(deep, thread, clock_thread_time() - began);
    thread->shallow_stops = is_deep ? 0 : thread->shallow_stops + 1;
    if (thread->mode == MODE_HELD)
        give_order(deep, thread, thread->shallow_stops < LET_GO_STOPS ? ORDER_ADJUST : ORDER_LET_GO);
}

static struct deep_thread *find(const struct deep_stacks *deep, int32_t tid) {
    uint32_t at = map_get(&deep->thread_of_tid, (uint32_t)tid);
    return at == NONE ? NULL : &deep->threads.items[at];
}

static void forget(struct deep_stacks *deep, struct deep_thread *thread) {
    settle(deep, thread, UINT64_MAX);
    ARRAY_FREE(thread->withheld);
    ARRAY_FREE(thread->withheld_addresses);
    map_put(&deep->thread_of_tid, (uint32_t)ARRAY_LAST(deep->threads).tid, (uint32_t)(thread - deep->threads.items));
    map_remove(&deep->thread_of_tid, (uint32_t)thread->tid);
    *thread = deep->threads.items[--deep->threads.count];
}

static void apply_captures(struct deep_stacks *deep, uint64_t time) {
    while (deep->tracer && tracer_take(deep->tracer, time, &deep->capture)) {
        struct deep_thread *thread = find(deep, deep->capture.tid);
        enum capture_kind kind = deep->capture.kind;
        if (!thread)
            continue;
        thread->awaits_stop = false;
        if (kind == CAPTURE_STACK)
            apply_stack(deep, thread);
        else if (kind == CAPTURE_REFUSED)
            note_refusal(deep, thread);
        else if (kind == CAPTURE_UNSUITABLE)
            fall_back_to_interrupts(thread);
        if (kind == CAPTURE_LET_GO)
            forget(deep, thread);
        else
            settle(deep, thread, UINT64_MAX);
    }
}

static void hold(struct deep_stacks *deep, struct deep_thread *thread) {
    if (!deep->tracer && !ptrace_is_filtered())
        deep->tracer = tracer_start(&deep->decoder->sources.items[0].attributes, deep->sampling->child);
    if (!deep->tracer) {
        note_refusal(deep, thread);
        return;
    }
    thread->mode = MODE_HELD;
    thread->cause = DEEP ", and came in the moment before tuiprof began to read more";
    give_order(deep, thread, ORDER_HOLD);
}

bool deep_stacks_withhold(struct deep_stacks *deep, const struct perf_sample *sample, struct tracked_sample cost) {
    struct perf_decoder *decoder = deep->decoder;
    bool is_cut = decoder->truncation.cause == decoder->beyond_copy;
    if (!deep->is_possible || cost.event != decoder->sources.items[0].event || !(is_cut || deep->threads.count))
        return false;
    bool is_in_kernel = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    struct deep_thread *thread = find(deep, sample->tid);
    if (!thread && is_cut) {
        map_put(&deep->thread_of_tid, (uint32_t)sample->tid,
                ARRAY_PUSH(deep->threads,
                           {sample->pid, sample->tid, .order = {sample->tid, .extent = {.is_unknown = true}}}));
        thread = &ARRAY_LAST(deep->threads);
    }
    if (!is_cut && (!thread || thread->mode != MODE_HELD || is_in_kernel))
        return false;
    thread->order.least_period = cost.weight;
    if (is_cut) {
        deep->last_deep_time = cost.time;
        deep->has_seen_deep = true;
        thread->copy_bytes = sample->stack.size;
    }
    if (thread->mode != MODE_HELD && !thread->awaits_stop && cost.time >= thread->retry_time && !is_in_kernel)
        hold(deep, thread);

    struct registers registers;
    registers_from_perf(arch_of(architecture_of_host()), decoder->sources.items[0].attributes.sample_regs_user,
                        sample->registers, &registers);
    uint64_t state = hash_registers(&registers);
    if (is_in_kernel && state == thread->stopped_state)
        return true;
    ARRAY_PUSH(thread->withheld, {cost, decoder->truncation, is_in_kernel, state, decoder->addresses.count});
    ARRAY_EACH (address, decoder->addresses)
        ARRAY_PUSH(thread->withheld_addresses, *address);
    thread->withheld_weight += is_in_kernel ? 0 : cost.weight;
    return true;
}

void deep_stacks_precede(struct deep_stacks *deep, const struct perf_record *record) {
    if (!deep->threads.count)
        return;
    apply_captures(deep, perf_record_time(&deep->decoder->sources.items[0].attributes, record->type, &record->body));
    if (record->type != PERF_RECORD_EXIT && record->type != PERF_RECORD_COMM)
        return;
    struct reader body = record->body;
    reader_take(&body, record->type == PERF_RECORD_EXIT ? 2 : 1, 4);
    struct deep_thread *thread = find(deep, (int32_t)reader_u32(&body));
    if (thread && record->type == PERF_RECORD_EXIT)
        forget(deep, thread);
    else if (thread)
        settle(deep, thread, UINT64_MAX);
}

static void tend(struct deep_stacks *deep, struct deep_thread *thread, uint64_t time) {
    uint64_t period = GREATER(thread->period, thread->order.least_period);
    bool is_starved = thread->withheld_weight > STARVED_PERIODS * period &&
                      thread->ordered_at + STALE_MILLISECONDS * MILLISECOND < time;
    if (thread->mode == MODE_HELD && is_starved)
        fall_back_to_interrupts(thread);
    if (thread->mode == MODE_INTERRUPTED && !thread->awaits_stop && thread->withheld_weight &&
        time >= thread->stopped_at + thread->order.least_interval) {
        thread->awaits_stop = true;
        give_order(deep, thread, ORDER_INTERRUPT);
    }
    bool has_stale_samples =
        thread->withheld.count && thread->withheld.items->cost.time + STALE_MILLISECONDS * MILLISECOND < time;
    if (is_starved || thread->mode == MODE_REFUSED ||
        (has_stale_samples && (!thread->withheld_weight || thread->mode != MODE_HELD)))
        settle(deep, thread, UINT64_MAX);
}

void deep_stacks_catch_up(struct deep_stacks *deep, uint64_t time) {
    apply_captures(deep, time);
    if (stops_suspension_is_wanted() || time > deep->last_deep_time + IDLE_SECONDS * SECOND)
        deep_stacks_finish(deep);
    ARRAY_EACH (thread, deep->threads)
        tend(deep, thread, time);
}

uint64_t deep_stacks_patience(const struct deep_stacks *deep) {
    uint64_t alert = deep->has_seen_deep ? IDLE_SECONDS * SECOND : FIRST_HURRY_MILLISECONDS * MILLISECOND;
    return deep->is_possible && clock_now() < deep->last_deep_time + alert ? HURRY_MILLISECONDS * MILLISECOND
                                                                           : UINT64_MAX;
}

void deep_stacks_finish(struct deep_stacks *deep) {
    if (deep->tracer) {
        tracer_stop(deep->tracer);
        apply_captures(deep, UINT64_MAX);
        tracer_free(deep->tracer);
        deep->tracer = NULL;
    }
    while (deep->threads.count)
        forget(deep, deep->threads.items);
}

void deep_stacks_free(struct deep_stacks *deep) {
    ARRAY_FREE(deep->threads);
    map_free(&deep->thread_of_tid);
    buffer_free(&deep->capture.copy.bytes);
    ARRAY_FREE(deep->addresses);
}
