/* live_deep LEVELS FRAME_BYTES SECONDS [MANNER]: on a thread, two callers take turns at the top of one deep stack.
 * left_leaf runs only below left, and right_leaf only below right; their steps are 3 to 1. It makes the file "ready",
 * and fails if it notices a signal or a call that is cut short. The manners:
 *   handlers  every signal has one        masked    every signal is blocked
 *   ticking   an ignored timer runs, and it waits with a timeout        asleep  it only sleeps down there */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define APART static __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" ::"r"(value) : "memory")
#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static long levels, frame_bytes;
static double duration;
static const char *manner = "";
static int noise, nothing;

static int is(const char *name) {
    return strcmp(manner, name) == 0;
}

static void make_calls(void) {
    static char bytes[1 << 15];
    REQUIRE(read(noise, bytes, sizeof bytes) == sizeof bytes);
    REQUIRE(epoll_wait(nothing, &(struct epoll_event){0}, 1, is("ticking") ? 5 : 1) == 0);
}

APART void left_leaf(void) {
    /* A masked thread's stack is read some milliseconds after a sample, and not if it is in a call by then. */
    long steps = is("masked") ? 60000000 : 6000000;
    if (is("asleep"))
        usleep(600000);
    else
        for (long step = 0; step < steps; step++)
            KEEP(step);
    KEEP(__builtin_frame_address(0)); /* so it saves descend's frame pointer, which /proc does not show */
}

APART void right_leaf(void) {
    for (long step = 0; step < 2000000; step++)
        KEEP(step);
    if (*manner)
        make_calls();
}

APART void descend(long left, void (*leaf)(void)) { // NOLINT(misc-no-recursion)
    char *room = alloca((size_t)frame_bytes);
    KEEP(room);
    left ? descend(left - 1, leaf) : leaf();
    KEEP(room);
}

APART void left(void) {
    descend(levels, left_leaf);
    KEEP(0);
}

APART void right(void) {
    descend(levels, right_leaf);
    KEEP(1);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(is("asleep") ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

APART void *takes_turns(void *unused) {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(is("masked") ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
    close(creat("ready", 0644));
    for (double end = seconds() + duration; seconds() < end;) {
        left();
        right();
    }
    REQUIRE(sigpending(&signals) == 0 && !sigismember(&signals, SIGURG) && !sigismember(&signals, SIGWINCH));
    return unused;
}

static void on_signal(int number) {
    _exit(number);
}

int main(int count, char **words) {
    if (count < 4)
        return 2;
    levels = strtol(words[1], NULL, 10);
    frame_bytes = strtol(words[2], NULL, 10);
    duration = strtod(words[3], NULL);
    manner = count > 4 ? words[4] : "";
    noise = open("/dev/urandom", O_RDONLY);
    nothing = epoll_create1(0);
    for (int number = 1; number < NSIG && is("handlers"); number++)
        signal(number, on_signal);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 24);
    signal(SIGUSR1, is("ticking") ? SIG_IGN : on_signal);
    REQUIRE(pthread_create(&thread, &attributes, takes_turns, NULL) == 0);
    while (is("ticking") && pthread_tryjoin_np(thread, NULL) != 0) {
        pthread_kill(thread, SIGUSR1);
        usleep(1000);
    }
    return is("ticking") ? 0 : pthread_join(thread, NULL);
}
