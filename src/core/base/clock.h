/* The clock that samples are timed by. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t clock_nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return clock_nanoseconds(now);
}

static inline uint64_t clock_now(void) {
    return clock_read(CLOCK_MONOTONIC);
}

/* The calling thread's CPU time. */
static inline uint64_t clock_thread_time(void) {
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static inline struct timespec clock_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

/* Rounded up, for poll. */
static inline int clock_milliseconds_until(uint64_t due) {
    uint64_t now = clock_now();
    return due > now ? (int)((due - now - 1) / MILLISECOND + 1) : 0;
}
