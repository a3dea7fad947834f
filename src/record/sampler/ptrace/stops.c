#include "record/sampler/ptrace/stops.h"

#include "core/base/clock.h"
#include "record/process/procfs.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALARM_SIGNAL SIGRTMIN
/* As timer_create(2) names it. glibc does so from 2.41 on. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum {
    SEIZE_MILLISECONDS = 10,
};

static pthread_mutex_t tracing_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool suspending;
static _Thread_local sigjmp_buf *volatile way_out;

static void on_alarm(int signal) {
    (void)signal;
    sigjmp_buf *way = way_out;
    way_out = NULL;
    if (way)
        siglongjmp(*way, 1);
}

/* It repeats, in case it rings just before the call that it is to end. A deadline of 0 turns it off. */
static void set_alarm(const struct stops *stops, uint64_t deadline) {
    struct itimerspec when = {{.tv_nsec = MILLISECOND}, clock_timespec(deadline)};
    timer_settime(stops->alarm, TIMER_ABSTIME, &when, NULL);
}

bool stops_open(struct stops *stops, struct child *child, struct error *error) {
    *stops = (struct stops){.child = child};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = ALARM_SIGNAL};
    event.sigev_notify_thread_id = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &stops->alarm) != 0)
        return FAIL(error, "cannot make a timer: %s. Raise the limit on pending signals with ulimit -i",
                    strerror(errno));
    sigaction(ALARM_SIGNAL, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_NODEFER}, NULL);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, ALARM_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    struct sigaction children; /* a SIGCHLD for each stop would wake another of our threads */
    sigaction(SIGCHLD, NULL, &children);
    children.sa_flags |= SA_NOCLDSTOP;
    sigaction(SIGCHLD, &children, NULL);
    return true;
}

void stops_close(struct stops *stops) {
    timer_delete(stops->alarm);
    ARRAY_FREE(stops->repairs);
}

bool stops_suspension_is_wanted(void) {
    return suspending;
}

void stops_allow_suspension(void) {
    pthread_mutex_unlock(&tracing_lock);
}

void stops_forbid_suspension(void) {
    while (suspending) /* else we might take the lock back before its waiter wakes */
        usleep(1000);
    pthread_mutex_lock(&tracing_lock);
}

void stops_suspend_ourselves(void) {
    suspending = true;
    pthread_mutex_lock(&tracing_lock);
    sigset_t suspension;
    sigset_t before;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &suspension, &before);
    raise(SIGTSTP);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_mutex_unlock(&tracing_lock);
    suspending = false;
}

/* Seizing waits for an exec to finish, and an exec waits for us to collect the threads that it has killed. The kernel
 * starts the call again after any signal, so the only way out of that deadlock is a jump from the handler. */
static int seize(const struct stops *stops, int32_t tid) {
    sigjmp_buf way;
    if (sigsetjmp(way, 0))
        return EAGAIN;
    way_out = &way;
    set_alarm(stops, clock_now() + SEIZE_MILLISECONDS * MILLISECOND);
    int reason = ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) == 0 ? 0 : errno;
    way_out = NULL;
    return reason;
}

bool stops_hold(struct stops *stops, int32_t tid) {
    int reason = seize(stops, tid);
    set_alarm(stops, 0);
    bool is_ours = !reason || procfs_status_number(tid, "TracerPid") == gettid();
    errno = reason;
    return is_ours;
}

bool stops_request(struct stops *stops, int32_t tid) {
    int reason = seize(stops, tid);
    bool is_ours = ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0;
    set_alarm(stops, 0);
    errno = reason;
    return is_ours;
}

/* WNOWAIT leaves a stopped thread's signal with the kernel, which still delivers it if we are killed. */
static siginfo_t peek(int flags) {
    siginfo_t news = {0};
    waitid(P_ALL, 0, &news, WEXITED | WNOWAIT | __WALL | __WNOTHREAD | flags);
    return news;
}

bool stops_next(struct stops *stops, uint64_t deadline, struct stop *stop) {
    siginfo_t news = peek(WNOHANG);
    if (!news.si_pid && deadline > clock_now()) {
        set_alarm(stops, deadline);
        news = peek(0);
        set_alarm(stops, 0);
    }
    if (!news.si_pid)
        return false;
    *stop = (struct stop){news.si_pid, .has_ended = news.si_code != CLD_TRAPPED && news.si_code != CLD_STOPPED};
    if (!stop->has_ended) {
        stop->place = news.si_status == (SIGTRAP | 0x80)                     ? STOP_AT_CALL
                      : news.si_status == (SIGTRAP | PTRACE_EVENT_STOP << 8) ? STOP_AS_ASKED
                                                                             : STOP_FOR_SIGNAL;
        stop->signal = news.si_status >> 7 ? 0 : news.si_status; /* the upper bits mark a stop that is no delivery */
        stop->is_read = host_read_thread(stop->tid, &stop->thread);
    } else if (stops->child && stops->child->status < 0 && stop->tid == stops->child->pid) {
        child_poll(stops->child);
    } else {
        waitpid(stop->tid, NULL, __WALL | WNOHANG); /* which hands it on to its parent */
    }
    return true;
}

void stops_wake(pthread_t waiter) {
    pthread_kill(waiter, ALARM_SIGNAL);
}

void stops_resume(const struct stop *stop) {
    ptrace(PTRACE_CONT, stop->tid, NULL, (long)stop->signal);
}

struct repair *stops_repair_of(const struct stops *stops, int32_t tid) {
    ARRAY_EACH (repair, stops->repairs)
        if (repair->tid == tid)
            return repair;
    return NULL;
}

void stops_release(struct stops *stops, const struct stop *stop) {
    struct repair *known = stops_repair_of(stops, stop->tid);
    struct repair fresh;
    int signal = stop->signal;
    bool is_followed = stop->is_read && (known ? repair_advance(known, &stop->thread, stop->place, &signal)
                                               : repair_begin(&fresh, stop->tid, &stop->thread, &signal));
    if (is_followed && !known)
        ARRAY_PUSH(stops->repairs, fresh);
    else if (!is_followed && known)
        *known = stops->repairs.items[--stops->repairs.count];
    if (!stop->has_ended)
        ptrace(is_followed ? PTRACE_SYSCALL : PTRACE_DETACH, stop->tid, NULL, (long)signal);
}

void stops_abandon_repairs(struct stops *stops) {
    for (size_t at = stops->repairs.count; at--;) {
        stops->repairs.items[at].is_abandoned = true;
        if (ptrace(PTRACE_INTERRUPT, stops->repairs.items[at].tid, NULL, NULL) != 0)
            stops->repairs.items[at] = stops->repairs.items[--stops->repairs.count];
    }
}
