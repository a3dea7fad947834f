#include "record/sampler/ptrace/repairs.h"

#include "record/process/procfs.h"
#include "record/sampler/ptrace/transfers.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

enum {
    MOST_FAILURES = 8,     /* in a row: a call may fail with EINTR for reasons of its own */
    MOST_TRACED_CALLS = 8, /* between two samples */
};

static const long calls_that_wait[] = {
    SYS_futex,        SYS_nanosleep,  SYS_clock_nanosleep, SYS_restart_syscall, SYS_ppoll,         SYS_pselect6,
    SYS_epoll_pwait,  SYS_wait4,      SYS_waitid,          SYS_rt_sigtimedwait, SYS_rt_sigsuspend, SYS_accept,
    SYS_accept4,      SYS_semtimedop, SYS_semop,           SYS_connect,
#ifdef SYS_epoll_wait
    SYS_epoll_wait,   SYS_poll,       SYS_select,          SYS_pause,           SYS_vfork,
#endif
#ifdef SYS_epoll_pwait2
    SYS_epoll_pwait2,
#endif
};

/* Like the transfers, these work as well as wait. */
static const long calls_that_may_wait[] = {SYS_io_getevents, SYS_io_uring_enter, SYS_recvmmsg, SYS_sendmmsg,
                                           SYS_splice};

static bool is_among(long call, const long *calls, size_t count) {
    while (count && calls[count - 1] != call)
        count--;
    return count != 0;
}

bool call_is_wait(long number) {
    return is_among(number, calls_that_wait, COUNT_OF(calls_that_wait));
}

static bool is_interruption(long result) {
    return result == -EINTR || (-result >= RESTART_FIRST && -result <= RESTART_BY_BLOCK);
}

static bool may_wait(long number) {
    return call_is_wait(number) || transfer_is_call(number) ||
           is_among(number, calls_that_may_wait, COUNT_OF(calls_that_may_wait));
}

bool call_is_unharmed(const struct system_call *call) {
    return call->number >= 0 && !may_wait(call->number) && !is_interruption(call->result);
}

static bool is_filtered(int32_t tid) {
    return procfs_status_number(tid, "Seccomp") > 0;
}

bool signal_is_ignored(int32_t tid, int signal) {
    uint64_t bit = UINT64_C(1) << (signal - 1);
    bool by_default = signal == SIGCHLD || signal == SIGWINCH || signal == SIGURG || signal == SIGCONT;
    return (procfs_status_mask(tid, "SigIgn") & bit) || (by_default && !(procfs_status_mask(tid, "SigCgt") & bit));
}

static bool drop_if_ignored(int32_t tid, int *signal) {
    if (*signal && signal_is_ignored(tid, *signal))
        *signal = 0;
    return !*signal;
}

/* Leaves the call as a signal would have. */
static bool end(const struct repair *repair) {
    host_set_call(repair->tid, repair->original.registers.pc, &repair->original.call, false);
    return false;
}

static bool avoid(struct repair *repair) {
    repair->kind = REPAIR_AVOID;
    repair->has_entered = false;
    return !repair->is_abandoned;
}

/* Sets up the next call, if there is to be one. */
static bool go_on(struct repair *repair) {
    const struct stopped_thread *original = &repair->original;
    struct system_call next = original->call;
    if (repair->kind == REPAIR_CONTINUE &&
        (repair->is_abandoned || !transfer_next_part(repair->tid, original, (uint64_t)original->call.result, &next)))
        return end(repair) || avoid(repair);
    host_set_call(repair->tid, original->registers.pc, &next, true);
    repair->has_entered = false;
    return !repair->is_abandoned;
}

bool repair_begin(struct repair *repair, int32_t tid, const struct stopped_thread *thread, int *signal) {
    struct system_call call = thread->call;
    *repair = (struct repair){tid, REPAIR_RENUMBER, *thread};
    if (call.number < 0 || call.number == SYS_restart_syscall)
        return false;
    if (!HOST_KEEPS_ARGUMENTS)
        return call_is_wait(call.number) && !*signal && is_filtered(tid);
    /* close has closed the file even if it fails. */
    bool has_failed = call.result == -EINTR && call.number != SYS_close;
    /* It was running when we looked, so it has only just entered the call, whose timeout loses nothing by a restart. */
    if ((has_failed && may_wait(call.number)) || (call.result == -RESTART_BY_BLOCK && is_filtered(tid))) {
        repair->original.call.result = -RESTART_UNLESS_HANDLED;
        return end(repair);
    }
    repair->kind = has_failed ? REPAIR_REPEAT : REPAIR_CONTINUE;
    return (has_failed || transfer_was_cut_short(tid, thread)) && drop_if_ignored(tid, signal) && go_on(repair);
}

static bool leave_call(struct repair *repair, long result) {
    repair->failures = is_interruption(result) ? repair->failures + 1 : 0;
    if (repair->failures)
        return repair->failures < MOST_FAILURES ? go_on(repair) : end(repair);
    if (repair->kind == REPAIR_REPEAT)
        return false;
    repair->original.call.result += GREATER(result, 0);
    return result > 0 ? go_on(repair) : end(repair);
}

/* Detaching counts as a signal too, so the thread is set back to before the call that it is entering. */
static bool step_back(const struct repair *repair, uint64_t pc, const struct system_call *call) {
    host_set_call(repair->tid, pc, call, true);
    return false;
}

static bool advance_avoiding(struct repair *repair, const struct stopped_thread *thread, enum stop_place place,
                             int *signal) {
    if (place != STOP_AT_CALL)
        return (place == STOP_AS_ASKED || (*signal && drop_if_ignored(repair->tid, signal))) && avoid(repair);
    if (!repair->has_entered) {
        repair->has_entered = true;
        return (transfer_is_call(thread->call.number) && ++repair->calls <= MOST_TRACED_CALLS &&
                !repair->is_abandoned) ||
               step_back(repair, thread->registers.pc, &thread->call);
    }
    bool is_cut =
        is_interruption(thread->call.result) || (!repair->is_abandoned && transfer_was_cut_short(repair->tid, thread));
    return is_cut ? repair_begin(repair, repair->tid, thread, signal) : avoid(repair);
}

bool repair_advance(struct repair *repair, const struct stopped_thread *thread, enum stop_place place, int *signal) {
    const struct stopped_thread *original = &repair->original;
    if (repair->kind == REPAIR_AVOID)
        return advance_avoiding(repair, thread, place, signal);
    if (place == STOP_AT_CALL && repair->kind == REPAIR_RENUMBER)
        return step_back(repair, thread->registers.pc,
                         thread->call.number == SYS_restart_syscall ? &original->call : &thread->call);
    if (repair->kind == REPAIR_RENUMBER)
        return false;
    if (place == STOP_AT_CALL && repair->has_entered)
        return leave_call(repair, thread->call.result);
    if (place == STOP_AT_CALL) {
        repair->has_entered = true;
        return true;
    }
    /* It has yet to enter the call. */
    if (*signal)
        return drop_if_ignored(repair->tid, signal) || end(repair);
    return repair->kind == REPAIR_CONTINUE && end(repair);
}

bool repair_allows_stop(struct repair *repair) {
    repair->calls = 0;
    return repair->kind == REPAIR_AVOID && !repair->has_entered;
}
