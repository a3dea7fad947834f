/* Stops a thread for a moment. It is traced only from the request to the release, so at all other times its signals,
 * forks and job control never come near us. If we die in between, the kernel lets it go. One thread makes every call
 * but the last. */
#pragma once

#include "record/live/child.h"
#include "record/live/host/host.h"

#include <time.h>

struct stops {
    struct child *child; /* or NULL; its exit may come to us, and is passed on */
    timer_t alarm;
};

struct stop {
    int32_t tid;
    bool has_ended; /* instead of stopping */
    int signal;     /* one that it was about to take */
    bool is_read;
    struct stopped_thread thread;
};

bool stops_open(struct stops *stops, struct child *child, struct error *error);
void stops_close(struct stops *stops);

/* Requests are made between these two. */
void stops_begin_round(void);
void stops_end_round(void);

/* False, with errno set, if it will not stop. */
bool stops_request(struct stops *stops, int32_t tid);
/* The next thread that has stopped or ended, waiting until `deadline` on clock_now's scale. False if there is none. */
bool stops_next(struct stops *stops, uint64_t deadline, struct stop *stop);
void stops_release(const struct stop *stop);
/* Whether it was stopped in a system call whose purpose is to wait. */
bool stop_is_in_wait(const struct stop *stop);

/* For any thread, in place of raise(SIGTSTP): suspends tuiprof at a moment when it holds no thread stopped. */
void stops_suspend_ourselves(void);
