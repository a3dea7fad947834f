#include "record/sampler/ptrace/sampler.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "record/process/procfs.h"
#include "record/sampler/ptrace/off_cpu.h"
#include "record/sampler/ptrace/stops.h"
#include "record/sampler/target.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    USUAL_FREQUENCY = 250,
    HIGHEST_FREQUENCY = 1000,
    /* A thread stops only once it has a CPU, and has left the kernel. */
    PATIENCE_MILLISECONDS = 50,
    LAST_PATIENCE_MILLISECONDS = 1000,
    /* A forked process that has used less than this is likely to exec soon. */
    BEFORE_EXEC_MILLISECONDS = 20,
    DEEP_STACK_SHARE = 10, /* copying a deep stack takes at most one part in this many of the time */
};

struct capture {
    struct polled_thread *thread;
    struct snapshot snapshot;
    struct schedstat schedstat;
    uint64_t time, queued;
    bool was_queued_in_call, is_in_wait;
};

struct ptrace_sampler {
    struct sampler base;
    struct sampling sampling;
    struct thread_poller poller;
    struct snapshots snapshots;
    struct truncations truncations;
    struct waits waits;
    struct stops stops;
    uint32_t event;
    bool may_cost_privilege;        /* a setuid program that is executed while we trace it runs without */
    size_t awaited;                 /* how many threads of this round have yet to stop */
    ARRAY(struct capture) captures; /* the first `caught` are of this round; the rest keep their memory */
    size_t caught;
};

static void capture_thread(struct ptrace_sampler *sampler, struct polled_thread *thread, const struct stop *stop) {
    if (sampler->caught == sampler->captures.count)
        ARRAY_PUSH(sampler->captures, {0});
    struct capture *capture = &sampler->captures.items[sampler->caught];
    if (!poller_read_schedstat(thread, &capture->schedstat))
        return;
    capture->thread = thread;
    capture->time = clock_now();
    capture->was_queued_in_call = stop->place != STOP_AT_CALL && stop->thread.call.number != NO_SYSTEM_CALL &&
                                  capture->schedstat.timeslices != thread->stop.when_asked.timeslices;
    capture->queued = capture->schedstat.queued - thread->stop.when_asked.queued;
    if (sampler->sampling.options->wall)
        off_cpu_note_owner(&sampler->waits, thread);
    capture->is_in_wait = call_is_wait(stop->thread.call.number);
    capture->snapshot.copy.registers = stop->thread.registers;
    uint64_t began = clock_thread_time();
    stack_copy_take(&capture->snapshot.copy, thread->tid, &thread->extent, sampler->snapshots.fixed_bytes);
    if (capture->snapshot.copy.bytes.count > USUAL_COPY_BYTES)
        thread->stop.not_before = capture->time + DEEP_STACK_SHARE * (clock_thread_time() - began);
    sampler->caught++;
}

/* Releases each thread as soon as it has stopped, until the deadline has passed or none is awaited: none of this round,
 * and with `for_repairs` none whose call is being repaired. */
static void serve_stops(struct ptrace_sampler *sampler, uint64_t deadline, bool for_repairs) {
    struct stops *stops = &sampler->stops;
    for (struct stop stop;
         stops_next(stops, sampler->awaited || (for_repairs && stops->repairs.count) ? deadline : 0, &stop);) {
        struct polled_thread *thread = poller_find(&sampler->poller, stop.tid);
        const struct repair *repair = stops_repair_of(stops, stop.tid);
        if (thread && thread->stop.is_asked && stop.is_read)
            capture_thread(sampler, thread, &stop);
        stops_release(stops, &stop);
        if (thread && thread->stop.is_asked) {
            thread->stop.is_asked = false;
            sampler->awaited -= sampler->awaited && thread->stop.asked_at == sampler->poller.polled_at;
        }
        if (repair && clock_now() > deadline + MILLISECOND) /* its stops might never pause */
            break;
    }
}

static void ask_to_stop(struct ptrace_sampler *sampler, struct polled_thread *thread) {
    struct schedstat schedstat;
    if (sampler->poller.polled_at < thread->stop.not_before || !poller_read_schedstat(thread, &schedstat))
        return;
    poller_read_state(&sampler->poller, thread); /* as late as can be, so as not to wake one that has blocked since */
    if (thread->state != THREAD_RUNNABLE ||
        (sampler->may_cost_privilege && thread->is_before_exec && thread->tid == thread->process->pid &&
         schedstat.cpu < BEFORE_EXEC_MILLISECONDS * MILLISECOND))
        return;
    struct repair *repair = stops_repair_of(&sampler->stops, thread->tid);
    if (repair && !repair_allows_stop(repair)) { /* it is sampled as it leaves the call, which nobody waits for */
        thread->stop.is_asked = true;
        thread->stop.asked_at = 0;
        thread->stop.when_asked = schedstat;
    } else if (stops_request(&sampler->stops, thread->tid)) {
        thread->stop.refusals = 0;
        thread->stop.is_asked = true;
        thread->stop.asked_at = sampler->poller.polled_at;
        thread->stop.when_asked = schedstat;
        sampler->awaited++;
    } else if (errno == EPERM && ++thread->stop.refusals > 1) { /* one that is ending refuses too, but only once */
        trace_notice(sampler->sampling.trace, "Some of %s's time is not counted: a debugger traces it, or we may not.",
                     thread->name);
        thread->attribution = cpu_attribution_start(&schedstat, clock_now(), false);
    }
}

/* A thread that has been woken counts as runnable while it is queued, but its CPU time was not spent where it slept. */
static bool was_only_waking(const struct capture *capture) {
    if (!capture->was_queued_in_call || capture->is_in_wait)
        return capture->was_queued_in_call;
    uint64_t before = capture->thread->stop.preemptions;
    capture->thread->stop.preemptions =
        (uint64_t)procfs_status_number(capture->thread->tid, "nonvoluntary_ctxt_switches");
    return capture->thread->stop.preemptions == before;
}

static void add_samples(struct ptrace_sampler *sampler) {
    for (size_t at = 0; at < sampler->caught; at++) {
        const struct capture *capture = &sampler->captures.items[at];
        uint64_t weight = was_only_waking(capture)
                              ? 0
                              : cpu_attribution_take(&capture->thread->attribution, &capture->schedstat, capture->time,
                                                     sampler->poller.gap);
        if (!weight && !sampler->sampling.options->wall)
            continue;
        uint32_t stack = snapshots_unwind(&sampler->snapshots, capture->thread, &capture->snapshot);
        if (weight)
            snapshots_add_sample(&sampler->snapshots, capture->thread, stack,
                                 (struct tracked_sample){sampler->event, STATE_RUNNING, capture->time, weight});
        if (sampler->sampling.options->wall)
            off_cpu_note_stop(&sampler->waits, capture->thread,
                              &(struct stop_report){stack, capture->schedstat, capture->time, weight, capture->queued});
    }
    sampler->caught = 0;
}

/* Whatever may be slow, such as opening binaries and unwinding, is done while no thread waits for us. */
static bool sample_once(struct ptrace_sampler *sampler) {
    struct thread_poller *poller = &sampler->poller;
    bool any_lives = poller_poll(poller, false);
    if (sampler->sampling.options->wall)
        off_cpu_account(&sampler->waits);
    ARRAY_EACH (thread, poller->threads)
        if ((*thread)->state == THREAD_RUNNABLE)
            poller_read_mappings(poller, (*thread)->process, false);
    sampler->awaited = 0;
    ARRAY_EACH (thread, poller->threads) {
        if ((*thread)->state != THREAD_RUNNABLE)
            continue;
        if (sampler->awaited)
            serve_stops(sampler, 0, false);
        ask_to_stop(sampler, *thread);
    }
    serve_stops(sampler, clock_now() + PATIENCE_MILLISECONDS * MILLISECOND, false);
    add_samples(sampler);
    return any_lives;
}

/* Waits for the threads that we still trace. One that is in the kernel after this is let go when our thread ends. */
static void let_all_go(struct ptrace_sampler *sampler) {
    sampler->awaited = 0;
    ARRAY_EACH (thread, sampler->poller.threads) {
        (*thread)->stop.asked_at = sampler->poller.polled_at;
        sampler->awaited += (*thread)->stop.is_asked && (*thread)->state < THREAD_ZOMBIE;
    }
    serve_stops(sampler, clock_now() + LAST_PATIENCE_MILLISECONDS * MILLISECOND, true);
    for (int waited = 0; sampler->stops.repairs.count && waited < 5 * LAST_PATIENCE_MILLISECONDS; waited++) {
        stops_abandon_repairs(&sampler->stops);
        serve_stops(sampler, clock_now() + MILLISECOND, true);
    }
    add_samples(sampler);
}

static bool collect(struct sampler *base, int milliseconds) {
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    if (stops_suspension_is_wanted()) {
        let_all_go(sampler);
        stops_allow_suspension();
        stops_forbid_suspension();
    }
    uint64_t due = sampler->poller.due;
    uint64_t wake = clock_now() + (uint64_t)milliseconds * MILLISECOND;
    wake = LESSER(wake, due);
    serve_stops(sampler, wake, true);
    struct timespec until = clock_timespec(wake);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    serve_stops(sampler, 0, false); /* one that outlasted our patience may have stopped since */
    add_samples(sampler);
    bool any_lives = wake < due || sample_once(sampler);
    return sampler->sampling.child ? !child_poll(sampler->sampling.child) : any_lives;
}

static void release(struct sampler *base) {
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    ARRAY_EACH (capture, sampler->captures)
        buffer_free(&capture->snapshot.copy.bytes);
    ARRAY_FREE(sampler->captures);
    waits_free(&sampler->waits);
    snapshots_free(&sampler->snapshots);
    truncations_free(&sampler->truncations);
    poller_free(&sampler->poller);
    free(sampler);
}

static void finish(struct sampler *base) {
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    let_all_go(sampler);
    if (sampler->sampling.options->wall)
        off_cpu_finish(&sampler->waits);
    poller_note_lateness(&sampler->poller);
    stops_close(&sampler->stops);
    stops_allow_suspension();
}

static bool is_clock(const char *event) {
    return text_equal(event, "cpu-clock") || text_equal(event, "task-clock");
}

static bool check_options(const struct record_options *options, struct error *error) {
    if (!HOST_READS_THREADS)
        return FAIL(error, "the ptrace sampler works on x86-64 and aarch64 only");
    if (options->cgroup || options->whole_system)
        return FAIL(error, "--cgroup and -a need perf events. With ptrace, name processes with -p");
    if (options->call_graph == CALL_GRAPH_LBR)
        return FAIL(error, "--call-graph lbr needs perf events. With ptrace, use --call-graph dwarf");
    for (size_t at = 0; at < options->events.count; at++)
        if (at || !is_clock(options->events.items[at]))
            return FAIL(error, "%s needs perf events. With ptrace, leave out -e: it measures CPU time alone",
                        options->events.items[at]);
    return true;
}

static uint64_t choose_interval(const struct record_options *options, struct trace *trace) {
    uint64_t interval =
        options->period ? options->period : SECOND / (options->frequency ? options->frequency : USUAL_FREQUENCY);
    if (interval < SECOND / HIGHEST_FREQUENCY)
        trace_notice(trace, "Each ptrace sample stops its thread, so the rate is held to %d Hz.", HIGHEST_FREQUENCY);
    return GREATER(LESSER(interval, SECOND), SECOND / HIGHEST_FREQUENCY);
}

static void warn_of_risks(struct ptrace_sampler *sampler) {
    ARRAY_EACH (thread, sampler->poller.threads)
        if (!sampler->may_cost_privilege && geteuid() != 0)
            sampler->may_cost_privilege = procfs_status_number((*thread)->tid, "NoNewPrivs") != 1;
    if (sampler->may_cost_privilege)
        trace_notice(sampler->sampling.trace, "A setuid program such as sudo runs without its privilege if it starts "
                                              "just as ptrace takes a sample. That is rare; as root it never happens.");
    if (!HOST_KEEPS_ARGUMENTS)
        trace_notice(sampler->sampling.trace, "On this architecture a ptrace sample may cut a long read or write "
                                              "short, or fail a wait with EINTR, as a signal would.");
}

struct sampler *ptrace_sampler_start(const struct sampling *sampling, struct error *error) {
    const struct record_options *options = sampling->options;
    struct trace *trace = sampling->trace;
    if (!check_options(options, error) || !target_check_readable(sampling, true, error))
        return NULL;
    struct ptrace_sampler *sampler = memory_zeroed(1, sizeof *sampler);
    *sampler = (struct ptrace_sampler){.base = {collect, finish, release}, .sampling = *sampling};
    sampler->base.reach = (struct sampler_reach){
        .measures_cpu = true,
        .blind_spot =
            "in threads, processes or bursts too short for ptrace to catch. Record with perf events, as root"};
    uint64_t interval = choose_interval(options, trace);
    if (!poller_init(&sampler->poller, sampling, interval, true, error) ||
        !stops_open(&sampler->stops, sampling->child, error)) {
        release(&sampler->base);
        return NULL;
    }
    stops_forbid_suspension();
    warn_of_risks(sampler);
    const char *name = options->events.count ? options->events.items[0] : "cpu-clock";
    sampler->event = trace_add_event(trace, options->wall ? WALL_EVENT_NAME : name, UNIT_NANOSECONDS, 1);
    snapshots_init(&sampler->snapshots, &sampler->poller, sampling, &sampler->truncations);
    waits_init(&sampler->waits, &sampler->snapshots, sampler->event);
    trace_set_metadata(trace, METADATA_RATE, "%" PRIu64 " Hz", SECOND / interval);
    trace_set_metadata(trace, METADATA_CALL_GRAPH, "dwarf");
    trace_set_metadata(trace, METADATA_BACKEND, "ptrace");
    return &sampler->base;
}
