/* Preloaded, it stands in for a PMU: cycles are the clock's nanoseconds, a precision above 1 is refused as on AMD, and
 * so is everything on the kind of core whose PMU has type 10. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/syscall.h>

long syscall(long number, ...);

long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    struct perf_event_attr *first = va_arg(list, struct perf_event_attr *);
    long rest[5];
    for (size_t at = 0; at < 5; at++)
        rest[at] = va_arg(list, long);
    va_end(list);
    struct perf_event_attr clock;
    if (number == SYS_perf_event_open && first->type == PERF_TYPE_HARDWARE) {
        errno = first->precise_ip > 1 ? EOPNOTSUPP : ENOENT;
        if (first->precise_ip > 1 || first->config >> 32 == 10)
            return -1;
        clock = *first;
        clock.type = PERF_TYPE_SOFTWARE;
        clock.config = PERF_COUNT_SW_CPU_CLOCK;
        clock.precise_ip = 0;
        first = &clock;
    }
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, first, rest[0], rest[1], rest[2], rest[3],
                                                              rest[4]);
}
