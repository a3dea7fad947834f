#include "record/sampler/perf_event/tracer.h"

#include "core/base/clock.h"
#include "record/sampler/perf_event/rings.h"
#include "record/sampler/ptrace/stops.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WAIT_MILLISECONDS = 10, /* a wake that comes just before a wait is missed */
    LAST_PATIENCE_MILLISECONDS = 2000,
    MOST_WAITING_BYTES = 2 * LARGEST_COPY_BYTES,
    MOST_SPARE_BUFFERS = 16,
};

/* A process that has reserved this much has a sanitizer, whose leak check at exit fails if it cannot use ptrace. */
#define SANITIZER_KILOBYTES (INT64_C(1) << 31)

struct tracee {
    struct order order;
    int signal;  /* the trigger's; 0 unless it is held */
    int trigger; /* -1 once it is closed */
    int trigger_number;
    uint64_t period, held_since;
    bool is_interrupted;
};

typedef ARRAY(struct order) order_array;

struct tracer {
    pthread_t thread;
    struct perf_event_attr event;
    struct child *child;
    struct stops stops;
    ARRAY(struct tracee) tracees;

    pthread_mutex_t lock; /* over what follows */
    order_array orders;
    ARRAY(struct stack_capture) captures;
    ARRAY(struct buffer) spare_buffers;
    size_t waiting_bytes;
    bool is_ending;
};

static void report(struct tracer *tracer, struct stack_capture capture) {
    capture.resumed_at = clock_now();
    capture.time = capture.time ? capture.time : capture.resumed_at;
    pthread_mutex_lock(&tracer->lock);
    tracer->waiting_bytes += capture.copy.bytes.count;
    ARRAY_PUSH(tracer->captures, capture);
    pthread_mutex_unlock(&tracer->lock);
}

static struct tracee *find(const struct tracer *tracer, int32_t tid) {
    ARRAY_EACH (tracee, tracer->tracees)
        if (tracee->order.tid == tid)
            return tracee;
    return NULL;
}

static void forget(struct tracer *tracer, struct tracee *tracee) {
    descriptor_close(&tracee->trigger);
    *tracee = tracer->tracees.items[--tracer->tracees.count];
}

static bool is_held_by(struct order order) {
    return order.kind == ORDER_HOLD || order.kind == ORDER_ADJUST;
}

static bool is_in_set(int32_t tid, const char *set, int signal) {
    return procfs_status_mask(tid, set) >> (signal - 1) & 1;
}

/* One that does nothing if it gets through because we were killed. A handler for SIGWINCH only asks the terminal's
 * size. 0 if the thread blocks them. */
static int choose_signal(int32_t tid) {
    if (!is_in_set(tid, "SigBlk", SIGURG) && !is_in_set(tid, "SigCgt", SIGURG))
        return SIGURG;
    return is_in_set(tid, "SigBlk", SIGWINCH) ? 0 : SIGWINCH;
}

/* A period of exactly the sampler's would keep in step with it. */
static uint64_t least_period(const struct order *order) {
    return order->least_period + order->least_period / 64;
}

static enum capture_kind hold(struct tracer *tracer, struct order order) {
    int signal = choose_signal(order.tid);
    if (!signal || stops_repair_of(&tracer->stops, order.tid) ||
        procfs_status_number(order.tid, "VmSize") > SANITIZER_KILOBYTES)
        return CAPTURE_UNSUITABLE;
    struct perf_event_attr event = tracer->event;
    event.sample_period = least_period(&order);
    int trigger = perf_event_open_on(&event, order.tid, -1, 0);
    bool is_ready = trigger >= 0 && fcntl(trigger, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, order.tid}) == 0 &&
                    fcntl(trigger, F_SETSIG, signal) == 0 && fcntl(trigger, F_SETFL, O_ASYNC) == 0;
    if (!is_ready || !stops_hold(&tracer->stops, order.tid)) {
        bool is_refused = is_ready && errno != EAGAIN && errno != ESRCH;
        descriptor_close(&trigger);
        return is_refused ? CAPTURE_REFUSED : CAPTURE_UNSUITABLE;
    }
    ioctl(trigger, PERF_EVENT_IOC_ENABLE, 0);
    ARRAY_PUSH(tracer->tracees, {order, signal, trigger, trigger, event.sample_period, clock_now()});
    return CAPTURE_STACK;
}

/* One whose interrupt was missed is still traced, and its trigger is only disabled. */
static enum capture_kind hold_again(struct tracee *tracee) {
    if (tracee->is_interrupted || choose_signal(tracee->order.tid) != tracee->signal ||
        ioctl(tracee->trigger, PERF_EVENT_IOC_ENABLE, 0) != 0)
        return CAPTURE_UNSUITABLE;
    tracee->held_since = clock_now();
    return CAPTURE_STACK;
}

/* This may come upon a system call, which then has to be repaired. */
static enum capture_kind interrupt(struct tracer *tracer, struct tracee *tracee, struct order order) {
    if (tracee)
        ioctl(tracee->trigger, PERF_EVENT_IOC_DISABLE, 0);
    struct repair *repair = stops_repair_of(&tracer->stops, order.tid);
    if (!HOST_KEEPS_ARGUMENTS || procfs_read_stat(order.tid).state != 'R' || (repair && !repair_allows_stop(repair)))
        return CAPTURE_MISSED;
    if (!stops_request(&tracer->stops, order.tid))
        return errno == EAGAIN || errno == ESRCH ? CAPTURE_MISSED : CAPTURE_REFUSED;
    if (tracee)
        tracee->is_interrupted = true;
    else
        ARRAY_PUSH(tracer->tracees, {order, .trigger = -1, .is_interrupted = true});
    return CAPTURE_STACK;
}

static void obey(struct tracer *tracer, struct order order) {
    struct tracee *tracee = find(tracer, order.tid);
    enum capture_kind outcome = CAPTURE_STACK;
    if (tracee)
        tracee->order = order;
    if (order.kind == ORDER_INTERRUPT)
        outcome = interrupt(tracer, tracee, order);
    else if (order.kind == ORDER_HOLD)
        outcome = tracee ? hold_again(tracee) : hold(tracer, order);
    if (outcome != CAPTURE_STACK)
        report(tracer, (struct stack_capture){order.tid, outcome});
}

static bool is_by_trigger(const struct tracee *tracee, const struct stop *stop) {
    siginfo_t signal;
    return stop->signal && stop->signal == tracee->signal && ptrace(PTRACE_GETSIGINFO, stop->tid, NULL, &signal) == 0 &&
           signal.si_code == POLL_IN && signal.si_fd == tracee->trigger_number;
}

static void copy_stack(struct tracer *tracer, const struct tracee *tracee, const struct stop *stop,
                       struct stack_capture *capture) {
    pthread_mutex_lock(&tracer->lock);
    bool is_wanted =
        stop->is_read && stop->thread.call.number == NO_SYSTEM_CALL && tracer->waiting_bytes < MOST_WAITING_BYTES;
    if (is_wanted && tracer->spare_buffers.count)
        capture->copy.bytes = tracer->spare_buffers.items[--tracer->spare_buffers.count];
    pthread_mutex_unlock(&tracer->lock);
    capture->kind = is_wanted ? CAPTURE_STACK : CAPTURE_MISSED;
    if (!is_wanted)
        return;
    capture->copy.registers = stop->thread.registers;
    stack_copy_take(&capture->copy, stop->tid, &tracee->order.extent, 0);
}

/* While the thread is stopped, so that its next sample stands for exactly one period. */
static void adjust_period(struct tracee *tracee) {
    struct {
        uint64_t count, time_running;
    } totals;
    if (tracee->trigger < 0 || read(tracee->trigger, &totals, sizeof totals) != sizeof totals || !totals.time_running)
        return;
    double rate = (double)totals.count / (double)totals.time_running;
    uint64_t period = GREATER(least_period(&tracee->order), (uint64_t)(rate * (double)tracee->order.least_interval));
    bool is_far_off = period > tracee->period + tracee->period / 8 || period < tracee->period - tracee->period / 8;
    if (is_far_off && ioctl(tracee->trigger, PERF_EVENT_IOC_PERIOD, &period) == 0)
        tracee->period = period;
}

/* Its own signals are passed on. But job control needs it untraced, and so does a signal that it ignores: that wakes
 * it from a system call only while it is traced. */
static bool may_stay_held(const struct tracee *tracee, const struct stop *stop, bool is_ours) {
    if (tracee->trigger < 0 || !is_held_by(tracee->order) || !stop->is_read)
        return false;
    if (stop->thread.call.number == NO_SYSTEM_CALL)
        return is_ours || stop->signal;
    /* A counter's interrupt may skid into a call. But a signal that had to be unblocked will be late again. */
    if (is_ours)
        return call_is_unharmed(&stop->thread.call) && stop->thread.call.number != SYS_rt_sigprocmask;
    return stop->signal && !signal_is_ignored(stop->tid, stop->signal);
}

static void serve(struct tracer *tracer, struct stop *stop) {
    struct tracee *tracee = find(tracer, stop->tid);
    if (!tracee) {
        stops_release(&tracer->stops, stop);
        return;
    }
    struct stack_capture capture = {stop->tid, .time = clock_now()};
    bool is_ours = is_by_trigger(tracee, stop);
    if (is_ours) {
        /* Once the stop is collected, the kernel drops its signal even if we are killed. */
        waitid(P_PID, (id_t)stop->tid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
        stop->signal = 0;
        capture.period = tracee->period;
        capture.held_since = tracee->held_since;
        adjust_period(tracee);
    }
    bool is_sample = is_ours || tracee->is_interrupted;
    if (is_sample)
        copy_stack(tracer, tracee, stop, &capture);
    bool stays = may_stay_held(tracee, stop, is_ours);
    if (stays) {
        stops_resume(stop);
    } else {
        descriptor_close(&tracee->trigger);
        stops_release(&tracer->stops, stop);
    }
    if (is_sample)
        report(tracer, capture);
    if (stays)
        return;
    if (tracee->order.kind != ORDER_INTERRUPT)
        report(tracer,
               (struct stack_capture){stop->tid, is_held_by(tracee->order) && !stop->has_ended ? CAPTURE_UNSUITABLE
                                                                                               : CAPTURE_LET_GO});
    forget(tracer, tracee);
}

static void serve_until(struct tracer *tracer, uint64_t deadline) {
    struct stop stop;
    errno = 0;
    if (stops_next(&tracer->stops, deadline, &stop)) {
        serve(tracer, &stop);
    } else if (errno == ECHILD) {
        struct timespec until = clock_timespec(deadline);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    }
}

/* Whether a trigger's signal or an interrupt is still on its way, or has just stopped a thread. */
static bool awaits_stops(const struct tracer *tracer) {
    ARRAY_EACH (tracee, tracer->tracees) {
        int32_t tid = tracee->order.tid;
        bool is_pending =
            tracee->signal && is_in_set(tid, "SigPnd", tracee->signal) && !is_in_set(tid, "SigBlk", tracee->signal);
        char state = procfs_read_stat(tid).state;
        if (state == 't' || (state == 'R' && (is_pending || tracee->is_interrupted)))
            return true;
    }
    return tracer->stops.repairs.count != 0;
}

/* Detaching takes a stop, which a waiting thread would notice. The end of our own thread detaches without one. */
static void wind_down(struct tracer *tracer) {
    ARRAY_EACH (tracee, tracer->tracees)
        descriptor_close(&tracee->trigger);
    for (uint64_t began = clock_now();
         awaits_stops(tracer) && clock_now() - began < LAST_PATIENCE_MILLISECONDS * MILLISECOND;) {
        if (clock_now() - began > LAST_PATIENCE_MILLISECONDS / 2 * MILLISECOND)
            stops_abandon_repairs(&tracer->stops);
        serve_until(tracer, clock_now() + MILLISECOND);
    }
}

static void *run(void *context) {
    struct tracer *tracer = context;
    bool is_open = stops_open(&tracer->stops, tracer->child, &(struct error){0});
    order_array orders = {0};
    for (bool is_ending = false; !is_ending; orders.count = 0) {
        pthread_mutex_lock(&tracer->lock);
        SWAP(orders, tracer->orders);
        is_ending = tracer->is_ending;
        pthread_mutex_unlock(&tracer->lock);
        ARRAY_EACH (order, orders) {
            if (is_open && !is_ending)
                obey(tracer, *order);
            else if (!is_open)
                report(tracer, (struct stack_capture){order->tid, CAPTURE_REFUSED});
        }
        if (!is_ending)
            serve_until(tracer, clock_now() + WAIT_MILLISECONDS * MILLISECOND);
    }
    ARRAY_FREE(orders);
    wind_down(tracer);
    if (is_open)
        stops_close(&tracer->stops);
    return NULL;
}

struct tracer *tracer_start(const struct perf_event_attr *event, struct child *child) {
    struct tracer *tracer = memory_zeroed(1, sizeof *tracer);
    tracer->child = child;
    tracer->event = (struct perf_event_attr){.type = event->type,
                                             .config = event->config,
                                             .config1 = event->config1,
                                             .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
                                             .disabled = 1,
                                             .exclude_kernel = 1,
                                             .exclude_hv = event->exclude_hv,
                                             .exclude_guest = event->exclude_guest};
    pthread_mutex_init(&tracer->lock, NULL);
    stops_forbid_suspension();
    if (pthread_create(&tracer->thread, NULL, run, tracer) == 0)
        return tracer;
    stops_allow_suspension();
    tracer_free(tracer);
    return NULL;
}

void tracer_stop(struct tracer *tracer) {
    pthread_mutex_lock(&tracer->lock);
    tracer->is_ending = true;
    stops_wake(tracer->thread);
    pthread_mutex_unlock(&tracer->lock);
    pthread_join(tracer->thread, NULL);
    stops_allow_suspension();
}

void tracer_free(struct tracer *tracer) {
    ARRAY_EACH (capture, tracer->captures)
        buffer_free(&capture->copy.bytes);
    ARRAY_EACH (buffer, tracer->spare_buffers)
        buffer_free(buffer);
    ARRAY_FREE(tracer->captures);
    ARRAY_FREE(tracer->spare_buffers);
    ARRAY_FREE(tracer->orders);
    ARRAY_FREE(tracer->tracees);
    pthread_mutex_destroy(&tracer->lock);
    free(tracer);
}

void tracer_order(struct tracer *tracer, struct order order) {
    pthread_mutex_lock(&tracer->lock);
    ARRAY_PUSH(tracer->orders, order);
    pthread_mutex_unlock(&tracer->lock);
    if (order.kind == ORDER_HOLD || order.kind == ORDER_INTERRUPT)
        stops_wake(tracer->thread);
}

bool tracer_take(struct tracer *tracer, uint64_t time, struct stack_capture *capture) {
    pthread_mutex_lock(&tracer->lock);
    struct stack_capture *oldest = tracer->captures.items;
    bool is_due = tracer->captures.count && oldest->time < time;
    if (is_due) {
        capture->copy.bytes.count = 0;
        if (capture->copy.bytes.items && tracer->spare_buffers.count < MOST_SPARE_BUFFERS)
            ARRAY_PUSH(tracer->spare_buffers, capture->copy.bytes);
        else
            buffer_free(&capture->copy.bytes);
        *capture = *oldest;
        tracer->waiting_bytes -= capture->copy.bytes.count;
        memmove(oldest, oldest + 1, --tracer->captures.count * sizeof *oldest);
    }
    pthread_mutex_unlock(&tracer->lock);
    return is_due;
}
