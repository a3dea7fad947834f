/* Something to sample. The first argument chooses what it does. Work is measured in CPU time, so that its shares hold
 * on a loaded machine. Those that run until they are killed make the file "ready". */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef SPIN_NAME
#define SPIN_NAME spins
#endif
#define APART static __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

static char *program;
static long amount;

static inline __attribute__((always_inline)) double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void burn(double duration) {
    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + duration; seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int step = 0; step < 50000; step++)
            __asm__ volatile("");
}

static void announce(const char *name) {
    close(creat(name, 0644));
}

static pthread_t start_thread(void *(*work)(void *)) {
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    if (pthread_create(&thread, &small, work, NULL) != 0)
        abort();
    return thread;
}

APART void *in_thread(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    burn(0.3);
    return unused;
}

APART void in_fork(void) {
    burn(0.4);
}

APART void after_exec(void) {
    burn(0.3);
}

static void family(void) {
    pthread_join(start_thread(in_thread), NULL);
    if (fork() == 0) {
        in_fork();
        execl(program, program, "execed", (char *)NULL);
    }
    wait(NULL);
    exit(7);
}

APART void *SPIN_NAME(void *unused) {
    announce("ready");
    burn(100);
    return unused;
}

APART void *idles(void *unused) {
    epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    announce("woken");
    return unused;
}

static void spin(void) {
    for (long left = amount; left; left--)
        start_thread(idles);
    SPIN_NAME(NULL);
    NO_TAIL_CALL();
}

static void idle(void) {
    announce("ready");
    idles(NULL);
    NO_TAIL_CALL();
}

/* The main thread exits once the file "leave" is there. */
static void leaderless(void) {
    start_thread(SPIN_NAME);
    while (access("leave", F_OK) != 0)
        usleep(1000);
    pthread_exit(NULL);
}

static void run_plugin(void *library, double duration) {
    void *work = dlsym(library, "plugin_entry");
    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + duration; seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        ((void (*)(void))work)();
}

static void plugins(void) {
    static const char *const turns[] = {"./first.so", "./second.so", "./first.so"};
    for (int turn = 0; turn < 3; turn++) {
        void *library = dlopen(turns[turn], RTLD_NOW);
        printf("%p\n", dlsym(library, "plugin_entry"));
        run_plugin(library, 0.3);
        dlclose(library);
    }
}

APART void computes(double duration) {
    burn(duration);
}

APART int naps(void) {
    volatile char room[200] = {0};
    return (usleep(30000) != 0) + room[0];
}

APART int polls(int set, int milliseconds) {
    return epoll_wait(set, &(struct epoll_event){0}, 1, milliseconds) < 0;
}

/* Prints the true times. */
static void waits(void) {
    double computing = 0;
    double napping = 0;
    double polling = 0;
    int interrupted = 0;
    int set = epoll_create1(0);
    for (int turn = 0; turn < 20; turn++) {
        double began = seconds(CLOCK_MONOTONIC);
        computes(0.01);
        double computed = seconds(CLOCK_MONOTONIC);
        interrupted += naps();
        double napped = seconds(CLOCK_MONOTONIC);
        for (int left = 10; left; left--)
            interrupted += polls(set, 1);
        computing += computed - began;
        napping += napped - computed;
        polling += seconds(CLOCK_MONOTONIC) - napped;
    }
    printf("{\"computes\": %f, \"naps\": %f, \"polls\": %f, \"interrupted\": %d}\n", computing, napping, polling,
           interrupted);
}

APART int grows(size_t size) {
    volatile char *room = __builtin_alloca(size);
    room[0] = 0;
    return usleep(600000) + room[0];
}

static void dynamic_frame(void) {
    exit(grows((size_t)amount));
}

/* Enters epoll_wait so often that it is bound to be stopped on its way in. Prints how often the wait failed. */
static void rally(void) {
    int set = epoll_create1(0);
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    epoll_ctl(set, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN});
    int interrupted = 0;
    for (double end = seconds(CLOCK_MONOTONIC) + 1; seconds(CLOCK_MONOTONIC) < end;) {
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 80000}, NULL);
        for (double pause = seconds(CLOCK_MONOTONIC) + 20e-6; seconds(CLOCK_MONOTONIC) < pause;)
            continue;
        interrupted += polls(set, 10000);
    }
    printf("%d\n", interrupted);
}

static volatile sig_atomic_t received;

static void count_signal(int number) {
    (void)number;
    received++;
}

/* Prints how many of its own signals never came. */
static void signals(void) {
    int sent = 0;
    signal(SIGUSR1, count_signal);
    for (; seconds(CLOCK_THREAD_CPUTIME_ID) < 0.5; sent++)
        raise(SIGUSR1);
    printf("%d\n", sent - received);
}

static void *briefly(void *unused) {
    burn(0.0002);
    return unused;
}

/* Makes "ready" after the first rounds, and "done" after `amount` more. */
static void churn(void) {
    for (long round = -300; round < amount; round++) {
        if (round == 0)
            announce("ready");
        alarm(100);
        pthread_join(start_thread(briefly), NULL);
        if (fork() == 0)
            _exit(execl(program, program, "nothing", (char *)NULL));
        wait(NULL);
    }
    announce("done");
    pause();
}

static void *replace_ourselves(void *unused) {
    char left[32];
    snprintf(left, sizeof left, "%ld", amount - 1);
    burn(0.001);
    execl(program, program, amount ? "thread_execs" : "execed", left, (char *)NULL);
    return unused;
}

static void thread_execs(void) {
    start_thread(SPIN_NAME);
    start_thread(replace_ourselves);
    SPIN_NAME(NULL);
}

APART void descends(long levels) { // NOLINT(misc-no-recursion)
    volatile char room[1000] = {0};
    if (levels)
        descends(levels - 1);
    else
        burn(0.3);
    (void)room[0];
}

static void deep(void) {
    descends(amount);
    NO_TAIL_CALL();
}

static void in_kernel(void) {
    static char sink[1 << 22];
    for (int zeros = open("/dev/zero", O_RDONLY); seconds(CLOCK_THREAD_CPUTIME_ID) < 0.4;)
        (void)!read(zeros, sink, sizeof sink);
}

APART void reads_the_clock(void) {
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < 1)
        for (int turn = 0; turn < 2000; turn++)
            seconds(CLOCK_MONOTONIC);
}

APART void has_no_frame(void) {
    for (int step = 0; step < 500000; step++)
        __asm__ volatile("");
}

APART void calls_a_leaf(void) {
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < 0.5)
        has_no_frame();
}

/* Makes `amount` executable mappings that the kernel cannot merge, once the file "go" is there. */
static void mappings(void) {
    announce("ready");
    while (access("go", F_OK) != 0)
        usleep(1000);
    for (long at = 0; at < amount; at++)
        if (mmap(NULL, 1, PROT_READ | PROT_EXEC | (at % 2 ? PROT_WRITE : 0), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
            MAP_FAILED)
            abort();
    announce("done");
    after_exec();
    pause();
}

/* Busy threads come after `amount` idle ones. */
static void late_threads(void) {
    for (long left = amount; left; left--)
        start_thread(idles);
    usleep(300000);
    pthread_join(start_thread(in_thread), NULL);
}

/* Loads one path twice, whose file is overwritten in between. */
static void reloads(void) {
    for (int turn = 0; turn < 2; turn++) {
        if (system(turn ? "cp second.so plugin.so" : "cp first.so plugin.so") != 0)
            abort();
        void *library = dlopen("./plugin.so", RTLD_NOW);
        run_plugin(library, 0.4);
        dlclose(library);
    }
}

/* Runs plugin0.so and the rest of `amount` in turn, and keeps them loaded. */
static void libraries(void) {
    for (long at = 0; at < amount; at++) {
        char name[32];
        snprintf(name, sizeof name, "./plugin%ld.so", at);
        run_plugin(dlopen(name, RTLD_NOW), 0.004);
    }
}

/* A fixed amount of work. Prints the seconds that it took. */
static void timed(void) {
    double began = seconds(CLOCK_MONOTONIC);
    unsigned long state = 1;
    for (long step = 0; step < amount * 1000000; step++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
    printf("%f\n", seconds(CLOCK_MONOTONIC) - began);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"family", family},
                 {"execed", after_exec},
                 {"spin", spin},
                 {"idle", idle},
                 {"leaderless", leaderless},
                 {"plugins", plugins},
                 {"waits", waits},
                 {"dynamic_frame", dynamic_frame},
                 {"rally", rally},
                 {"signals", signals},
                 {"churn", churn},
                 {"thread_execs", thread_execs},
                 {"deep", deep},
                 {"in_kernel", in_kernel},
                 {"clock", reads_the_clock},
                 {"leaf", calls_a_leaf},
                 {"mappings", mappings},
                 {"late_threads", late_threads},
                 {"reloads", reloads},
                 {"libraries", libraries},
                 {"timed", timed}};
    program = words[0];
    amount = count > 2 ? strtol(words[2], NULL, 10) : 0;
    alarm(100);
    for (size_t at = 0; count > 1 && at < sizeof modes / sizeof *modes; at++)
        if (strcmp(words[1], modes[at].name) == 0)
            modes[at].run();
    return 0;
}
