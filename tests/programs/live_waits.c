/* Something that waits. The first argument chooses how. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART static __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

static inline __attribute__((always_inline)) double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void burn(long steps) {
    for (long step = 0; step < steps; step++)
        __asm__ volatile("");
}

static void start_thread(void *(*work)(void *), void *argument, const char *name) {
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    if (pthread_create(&thread, &small, work, argument) != 0)
        exit(1);
    pthread_setname_np(thread, name);
}

APART void computes(void) {
    burn(200000);
}

APART void naps(void) {
    usleep(50);
    NO_TAIL_CALL();
}

APART void sleeps(void) {
    usleep(1500);
    NO_TAIL_CALL();
}

/* Prints the true times. */
static void short_waits(double duration) {
    double spent[3] = {0};
    double began = seconds(CLOCK_MONOTONIC);
    double now = began;
    for (int turn = 0; now < began + duration; turn++) {
        int part = turn % 2 ? 1 + (turn % 10 == 9) : 0;
        double before = now;
        part == 0 ? computes() : part == 1 ? naps() : sleeps();
        now = seconds(CLOCK_MONOTONIC);
        spent[part] += now - before;
    }
    printf("{\"computes\": %f, \"naps\": %f, \"sleeps\": %f, \"life\": %f}\n", spent[0], spent[1], spent[2],
           now - began);
}

static void *takes_table(void *unused) {
    for (;;) {
        pthread_mutex_lock(&table_lock);
        pthread_mutex_unlock(&table_lock);
        usleep(100);
    }
    return unused;
}

static void *tries_table(void *unused) {
    pthread_mutex_timedlock(&table_lock, &(struct timespec){time(NULL) + 1000, 0});
    return unused;
}

static void *takes_index(void *unused) {
    pthread_rwlock_rdlock(&index_lock);
    return unused;
}

static void *awaits_work(void *unused) {
    pthread_mutex_lock(&queue_lock);
    for (;;)
        pthread_cond_wait(&has_work, &queue_lock);
    return unused;
}

static void *reads(void *descriptor) {
    char byte;
    exit((int)read(*(int *)descriptor, &byte, 1));
}

static void *locks_file(void *path) {
    exit(flock(open(path, O_RDONLY), LOCK_EX));
}

static void *reaps(void *unused) {
    wait(NULL);
    return unused;
}

static void *spins(void *unused) {
    for (;;)
        computes();
    return unused;
}

/* Each thread is named for what it waits for. Writes the port of the socket's peer to the file "ready". */
static void causes(void) {
    static int ends[2];
    static int client;
    static char path[] = "odd\033name";
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    client = socket(AF_INET, SOCK_STREAM, 0);
    if (pipe(ends) || bind(server, (struct sockaddr *)&address, sizeof address) || listen(server, 1) ||
        getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ||
        connect(client, (struct sockaddr *)&address, sizeof address) || flock(creat(path, 0644), LOCK_EX))
        exit(1);
    if (!fork()) {
        close(ends[1]);
        reads(ends);
    }
    pthread_mutex_lock(&table_lock);
    pthread_rwlock_wrlock(&index_lock);
    start_thread(takes_table, NULL, "mutex");
    start_thread(tries_table, NULL, "timed");
    start_thread(takes_index, NULL, "rwlock");
    start_thread(awaits_work, NULL, "condition");
    start_thread(reads, ends, "pipe");
    start_thread(reads, &client, "socket");
    start_thread(locks_file, path, "file");
    start_thread(reaps, NULL, "child");
    FILE *out = fopen("port", "w");
    fprintf(out, "%d", ntohs(address.sin_port));
    fclose(out);
    rename("port", "ready");
    sleep(100);
}

APART void rebuilds(void) {
    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.03; seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        burn(50000);
}

APART void flushes(void) {
    usleep(30000);
    NO_TAIL_CALL();
}

/* Holds a mutex that two threads want, on the CPU and off it. Prints the true times. */
static void contends(void) {
    for (int at = 0; at < 6; at++)
        start_thread(at < 2 ? takes_table : awaits_work, NULL, at < 2 ? "reader" : "spare");
    double spent[2] = {0};
    for (int turn = 0; turn < 24; turn++) {
        usleep(2000);
        pthread_mutex_lock(&table_lock);
        double before = seconds(CLOCK_MONOTONIC);
        turn % 2 ? rebuilds() : flushes();
        spent[turn % 2] += seconds(CLOCK_MONOTONIC) - before;
        pthread_mutex_unlock(&table_lock);
    }
    printf("{\"flushes\": %f, \"rebuilds\": %f}\n", spent[0], spent[1]);
}

/* For the benchmark. */
static void crowd(double duration) {
    for (int at = 0; at < 2008; at++)
        start_thread(at < 2000 ? awaits_work : spins, NULL, at < 2000 ? "spare" : "busy");
    close(creat("ready", 0644));
    usleep((useconds_t)(duration * 1e6));
}

int main(int count, char **arguments) {
    double duration = count > 2 ? strtod(arguments[2], NULL) : 0;
    if (strcmp(arguments[1], "short") == 0)
        short_waits(duration);
    else if (strcmp(arguments[1], "causes") == 0)
        causes();
    else if (strcmp(arguments[1], "contends") == 0)
        contends();
    else
        crowd(duration);
    return 0;
}
