#include "record/sampler/proc/wait_causes.h"

#include "core/base/text.h"
#include "record/sampler/proc/descriptors.h"
#include "sym/locate/files.h"

#include <limits.h>
#include <poll.h>
#include <sys/syscall.h>

enum subject {
    SUBJECT_NONE,
    SUBJECT_DESCRIPTOR, /* the first argument */
    SUBJECT_PATH,       /* the second, after a folder's descriptor */
    SUBJECT_POLLED,     /* the descriptor, if there is only one */
    SUBJECT_SELECTED,
};

struct known_call {
    long number;
    const char *name; /* for want of a subject */
    enum wait_kind kind;
    enum subject subject;
};

#define ON_DESCRIPTOR(call)                                                                                            \
    { SYS_##call, #call, WAIT_UNKNOWN, SUBJECT_DESCRIPTOR }
#define ON_PATH(call)                                                                                                  \
    { SYS_##call, #call, WAIT_DISK, SUBJECT_PATH }

static const struct known_call known_calls[] = {
    ON_DESCRIPTOR(read),
    ON_DESCRIPTOR(write),
    ON_DESCRIPTOR(readv),
    ON_DESCRIPTOR(writev),
    ON_DESCRIPTOR(pread64),
    ON_DESCRIPTOR(pwrite64),
    ON_DESCRIPTOR(preadv),
    ON_DESCRIPTOR(pwritev),
    ON_DESCRIPTOR(preadv2),
    ON_DESCRIPTOR(pwritev2),
    ON_DESCRIPTOR(fsync),
    ON_DESCRIPTOR(fdatasync),
    ON_DESCRIPTOR(syncfs),
    ON_DESCRIPTOR(sync_file_range),
    ON_DESCRIPTOR(fallocate),
    ON_DESCRIPTOR(ftruncate),
    ON_DESCRIPTOR(flock),
    ON_DESCRIPTOR(fcntl),
    ON_DESCRIPTOR(ioctl),
    ON_DESCRIPTOR(getdents64),
    ON_DESCRIPTOR(sendfile),
    ON_DESCRIPTOR(splice),
    ON_DESCRIPTOR(copy_file_range),
    ON_DESCRIPTOR(accept),
    ON_DESCRIPTOR(accept4),
    ON_DESCRIPTOR(connect),
    ON_DESCRIPTOR(recvfrom),
    ON_DESCRIPTOR(recvmsg),
    ON_DESCRIPTOR(recvmmsg),
    ON_DESCRIPTOR(sendto),
    ON_DESCRIPTOR(sendmsg),
    ON_DESCRIPTOR(sendmmsg),
    ON_PATH(openat),
    ON_PATH(newfstatat),
    ON_PATH(statx),
    ON_PATH(unlinkat),
    ON_PATH(mkdirat),
    ON_PATH(renameat2),
    {SYS_msync, "msync", WAIT_DISK},
    {SYS_sync, "sync", WAIT_DISK},
    {SYS_io_getevents, "asynchronous I/O", WAIT_DISK},
    {SYS_io_uring_enter, "io_uring", WAIT_UNKNOWN},
    {SYS_nanosleep, "sleep", WAIT_EVENT},
    {SYS_clock_nanosleep, "sleep", WAIT_EVENT},
    {SYS_restart_syscall, "a timed wait that a stop interrupted", WAIT_EVENT},
    {SYS_wait4, "child", WAIT_EVENT},
    {SYS_waitid, "child", WAIT_EVENT},
    {SYS_clone, "child", WAIT_EVENT},
    {SYS_clone3, "child", WAIT_EVENT},
    {SYS_rt_sigsuspend, "signal", WAIT_EVENT},
    {SYS_rt_sigtimedwait, "signal", WAIT_EVENT},
    {SYS_ppoll, "poll", WAIT_EVENT, SUBJECT_POLLED},
    {SYS_pselect6, "select", WAIT_EVENT, SUBJECT_SELECTED},
    {SYS_epoll_pwait, "epoll", WAIT_EVENT},
#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, "epoll", WAIT_EVENT},
#endif
    {SYS_msgrcv, "message queue", WAIT_EVENT},
    {SYS_mq_timedreceive, "message queue", WAIT_EVENT},
    {SYS_semop, "System V semaphore", WAIT_UNKNOWN},
    {SYS_semtimedop, "System V semaphore", WAIT_UNKNOWN},
    {SYS_mmap, "memory map", WAIT_LOCK},
    {SYS_munmap, "memory map", WAIT_LOCK},
    {SYS_mprotect, "memory map", WAIT_LOCK},
    {SYS_madvise, "memory map", WAIT_LOCK},
    {SYS_brk, "memory map", WAIT_LOCK},
#ifdef SYS_poll /* the newer architectures lack these */
    {SYS_poll, "poll", WAIT_EVENT, SUBJECT_POLLED},
    {SYS_select, "select", WAIT_EVENT, SUBJECT_SELECTED},
    {SYS_epoll_wait, "epoll", WAIT_EVENT},
    {SYS_pause, "signal", WAIT_EVENT},
    {SYS_vfork, "child", WAIT_EVENT},
#endif
};

static char *describe_path(const struct polled_thread *thread, const struct system_call *call, enum wait_kind *kind) {
    char path[PATH_MAX] = "";
    procfs_read_memory(thread->tid, call->arguments[1], path, sizeof path - 1);
    /* The memory is a path only for as long as the call lasts. */
    struct schedstat now;
    if (!poller_read_schedstat(thread, &now) || now.timeslices != thread->wait.timeslices)
        return NULL;
    return *path ? text_format("file %s", path)
                 : descriptor_describe(thread->process->pid, thread->tid, (int)call->arguments[0], kind);
}

/* NULL if it cannot be told. */
static char *describe_subject(const struct polled_thread *thread, const struct system_call *call, enum subject subject,
                              enum wait_kind *kind) {
    struct pollfd polled = {.fd = (int)call->arguments[0]};
    if (subject == SUBJECT_PATH)
        return describe_path(thread, call, kind);
    if ((subject == SUBJECT_POLLED && !(uint32_t)call->arguments[1]) || (subject == SUBJECT_SELECTED && !polled.fd))
        return text_copy("sleep");
    if (subject == SUBJECT_DESCRIPTOR ||
        (subject == SUBJECT_POLLED && (uint32_t)call->arguments[1] == 1 &&
         procfs_read_memory(thread->tid, call->arguments[0], &polled, sizeof polled) == sizeof polled))
        return descriptor_describe(thread->process->pid, thread->tid, polled.fd, kind);
    return NULL;
}

char *wait_cause_describe(struct futexes *futexes, struct polled_thread *thread, const struct system_call *call,
                          struct wait_site *site) {
    if (call->number == SYS_futex)
        return futex_describe(futexes, thread, call, site);
    for (const struct known_call *known = known_calls; known < known_calls + COUNT_OF(known_calls); known++) {
        if (known->number != call->number)
            continue;
        site->kind = known->kind;
        char *subject = describe_subject(thread, call, known->subject, &site->kind);
        return subject ? subject : text_copy(known->name);
    }
    OWNED char *line = file_read_line("/proc/%d/task/%d/stat", thread->process->pid, thread->tid);
    char state = procfs_parse_stat(line ? line : "").state;
    site->kind = state == 'D' ? WAIT_DISK : WAIT_UNKNOWN;
    if (state == 'T' || state == 't')
        return text_copy(state == 'T' ? "stopped" : "stopped by a tracer");
    if (call->number == NO_SYSTEM_CALL)
        return text_copy(state == 'D' || state == 'S' ? "page fault" : "page fault or stop");
    return call->number < 0 ? text_copy("a 32-bit system call") : text_format("system call %ld", call->number);
}
