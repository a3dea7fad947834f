/* Stops a thread for a moment. Unless it is held, it is traced only from the request to the release, or to the end of a
 * system call that had to be repaired, so at all other times its signals, forks and job control never come near us. If
 * we die in between, the kernel lets it go. One thread makes every call that takes the stops. */
#pragma once

#include "record/sampler/launch/child.h"
#include "record/sampler/ptrace/repairs.h"
#include "record/sampler/ptrace/suspend.h"

#include <time.h>

struct stops {
    struct child *child; /* or NULL; its exit may come to us, and is passed on */
    timer_t alarm;
    ARRAY(struct repair) repairs;
};

struct stop {
    int32_t tid;
    bool has_ended; /* instead of stopping */
    int signal;     /* one that it was about to take */
    enum stop_place place;
    bool is_read;
    struct stopped_thread thread;
};

bool stops_open(struct stops *stops, struct child *child, struct error *error);
void stops_close(struct stops *stops);

/* Traces it without stopping it, so that its signals come to us. False, with errno set, if we may not. */
bool stops_hold(struct stops *stops, int32_t tid);
/* False, with errno set, if it will not stop. */
bool stops_request(struct stops *stops, int32_t tid);
/* The next thread that has stopped or ended, waiting until `deadline` on clock_now's scale. False if there is none. */
bool stops_next(struct stops *stops, uint64_t deadline, struct stop *stop);
/* For any thread: ends the wait in stops_next, if one is under way. */
void stops_wake(pthread_t waiter);
void stops_release(struct stops *stops, const struct stop *stop);
/* In place of stops_release, for a held thread that is to stay so. */
void stops_resume(const struct stop *stop);
/* NULL unless a call of the thread's is being repaired. */
struct repair *stops_repair_of(const struct stops *stops, int32_t tid);
/* Makes each such thread stop soon, and be let go then with whatever its call has done. */
void stops_abandon_repairs(struct stops *stops);

/* Threads may be traced only between the first two. Once the third is true, all are to be let go. The first waits
 * until we continue. */
void stops_forbid_suspension(void);
void stops_allow_suspension(void);
bool stops_suspension_is_wanted(void);
