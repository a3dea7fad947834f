#include "record/live/ptrace/stops.h"

#include "core/base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALARM_SIGNAL SIGRTMIN

enum {
    SEIZE_MILLISECONDS = 10,
};

/* The calls that signal(7) lists as failing with EINTR after a stop, and their kin. They have done nothing by then. */
static const long calls_to_restart[] = {
    SYS_epoll_pwait,  SYS_rt_sigtimedwait, SYS_semop,    SYS_semtimedop, SYS_io_getevents, SYS_io_uring_enter,
    SYS_accept,       SYS_accept4,         SYS_connect,  SYS_recvfrom,   SYS_recvmsg,      SYS_recvmmsg,
    SYS_sendto,       SYS_sendmsg,         SYS_sendmmsg, SYS_read,       SYS_readv,        SYS_write,
    SYS_writev,       SYS_sendfile,        SYS_splice,
#ifdef SYS_epoll_wait
    SYS_epoll_wait,
#endif
#ifdef SYS_epoll_pwait2
    SYS_epoll_pwait2,
#endif
};

static const long calls_that_wait[] = {
    SYS_futex,         SYS_nanosleep,   SYS_clock_nanosleep, SYS_restart_syscall, SYS_ppoll,
    SYS_pselect6,      SYS_epoll_pwait, SYS_wait4,           SYS_waitid,          SYS_rt_sigtimedwait,
    SYS_rt_sigsuspend, SYS_accept,      SYS_accept4,         SYS_semtimedop,
#ifdef SYS_epoll_wait
    SYS_epoll_wait,    SYS_poll,        SYS_select,          SYS_pause,           SYS_vfork,
#endif
#ifdef SYS_epoll_pwait2
    SYS_epoll_pwait2,
#endif
};

static pthread_mutex_t round_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool suspending;
static _Thread_local sigjmp_buf *volatile way_out;

static bool is_among(long call, const long *calls, size_t count) {
    while (count && calls[count - 1] != call)
        count--;
    return count != 0;
}

bool stop_is_in_wait(const struct stop *stop) {
    return is_among(stop->thread.system_call, calls_that_wait, COUNT_OF(calls_that_wait));
}

static void on_alarm(int signal) {
    (void)signal;
    sigjmp_buf *way = way_out;
    way_out = NULL;
    if (way)
        siglongjmp(*way, 1);
}

/* It repeats, in case it rings just before the call that it is to end. A deadline of 0 turns it off. */
static void set_alarm(const struct stops *stops, uint64_t deadline) {
    struct itimerspec when = {{.tv_nsec = MILLISECOND}, {(time_t)(deadline / SECOND), (long)(deadline % SECOND)}};
    timer_settime(stops->alarm, TIMER_ABSTIME, &when, NULL);
}

bool stops_open(struct stops *stops, struct child *child, struct error *error) {
    *stops = (struct stops){.child = child};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = ALARM_SIGNAL};
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &stops->alarm) != 0)
        return FAIL(error, "cannot make a timer: %s. Raise the limit on pending signals with ulimit -i",
                    strerror(errno));
    sigaction(ALARM_SIGNAL, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_NODEFER}, NULL);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, ALARM_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    return true;
}

void stops_close(struct stops *stops) {
    timer_delete(stops->alarm);
}

void stops_begin_round(void) {
    while (suspending) /* else we might take the lock back before its waiter wakes */
        usleep(1000);
    pthread_mutex_lock(&round_lock);
}

void stops_end_round(void) {
    pthread_mutex_unlock(&round_lock);
}

void stops_suspend_ourselves(void) {
    suspending = true;
    pthread_mutex_lock(&round_lock);
    sigset_t suspension;
    sigset_t before;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &suspension, &before);
    raise(SIGTSTP);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_mutex_unlock(&round_lock);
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
    int reason = ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0 ? 0 : errno;
    way_out = NULL;
    return reason;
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
        stop->signal = news.si_status >> 8 ? 0 : news.si_status; /* the upper bits mark a stop that is no delivery */
        stop->is_read = host_read_thread(stop->tid, &stop->thread);
    } else if (stops->child && stops->child->status < 0 && stop->tid == stops->child->pid) {
        child_poll(stops->child);
    } else {
        waitpid(stop->tid, NULL, __WALL | WNOHANG); /* which hands it on to its parent */
    }
    return true;
}

void stops_release(const struct stop *stop) {
    if (stop->has_ended)
        return;
    /* It was running when we looked, so it has only just entered the call, whose timeout loses nothing by a restart. */
    if (stop->is_read && stop->thread.was_cut_short &&
        is_among(stop->thread.system_call, calls_to_restart, COUNT_OF(calls_to_restart)))
        host_restart_call(stop->tid);
    ptrace(PTRACE_DETACH, stop->tid, NULL, (long)stop->signal);
}
