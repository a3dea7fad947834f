/* Programs whose heaps are known, chosen by the first argument. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static inline __attribute__((always_inline)) void *take(size_t size) {
    errno = EDOM;
    void *block = malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    __asm__ volatile("" : "+r"(block)::"memory");
    if (!block || (errno != EDOM && size < 4096))
        abort();
    return block;
}

static APART void churns(int count) {
    for (int at = 0; at < count; at++) {
        void *block = malloc(100);
        __asm__ volatile("" : "+r"(block)::"memory");
        free(block);
    }
}

static APART void takes_nothing(void) {
    for (int at = 0; at < 1000000; at++)
        free(take(0));
}

static APART void leaks(void) {
    for (int at = 0; at < 20000; at++)
        take(1000);
}

static APART void builds_table(void) {
    void *parts[10];
    for (int at = 0; at < 10; at++)
        parts[at] = take(5000000);
    for (int at = 0; at < 10; at++)
        free(parts[at]);
}

static APART void *holds(void) {
    return take(2000000);
}

static APART void descends(int depth) { // NOLINT(misc-no-recursion)
    volatile char frame[200] = "";
    if (depth)
        descends(depth - 1);
    else
        take(3000000);
    frame[1] = frame[0];
}

static void *descends_in_thread(void *unused) {
    descends(5000);
    return unused;
}

static void runs_as_fiber(void) {
    take(4000000);
}

static void use_stacks(void) {
    descends(5000);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 << 20);
    pthread_create(&thread, &attributes, descends_in_thread, NULL);
    pthread_join(thread, NULL);
    static ucontext_t outer;
    static ucontext_t fiber;
    getcontext(&fiber);
    char *stack = mmap(NULL, 2 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + (1 << 16), 1 << 16, PROT_NONE);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 1 << 16};
    fiber.uc_link = &outer;
    makecontext(&fiber, runs_as_fiber, 0);
    swapcontext(&outer, &fiber);
}

static atomic_bool has_forked;

static void *keeps_busy(void *unused) {
    while (!has_forked)
        free(take(200000));
    return unused;
}

static APART void dies_in_child(void *inherited) {
    free(inherited);
    take(1000000);
    raise(SIGKILL);
}

static void *forks(void *inherited) {
    for (int at = 0; at < 10; at++) {
        if (fork() == 0)
            dies_in_child(inherited);
        wait(NULL);
    }
    has_forked = true;
    return NULL;
}

static void fork_from_threads(void) {
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        close(descriptor);
    pthread_t threads[3];
    for (int at = 0; at < 3; at++)
        pthread_create(&threads[at], NULL, at ? keeps_busy : forks, at ? NULL : holds());
    for (int at = 0; at < 3; at++)
        pthread_join(threads[at], NULL);
    _exit(open("/dev/null", O_RDONLY));
}

/* Starts the program four times. */
static void spawn(char *program) {
    char *words[] = {program, (char[]){"holds"}, NULL};
    posix_spawn(NULL, program, NULL, NULL, words, environ);
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execl("./absent", "absent", NULL);
        execle(program, program, "holds", NULL, environ);
        _exit(1);
    }
    if (fork() == 0)
        _exit(execlp(program, program, "holds", NULL));
    while (wait(NULL) > 0)
        continue;
    execv(program, words);
}

static void call_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    int (*run)(void) = (int (*)(void))dlsym(plugin, "main");
    _exit(dlerror() ? 2 : run());
}

static void meet(const char *made, const char *awaited) {
    close(creat(made, 0600));
    while (access(awaited, F_OK) != 0)
        usleep(5000);
}

static void take_steps(void) {
    void *block = holds();
    meet("first", "second");
    churns(200000);
    free(block);
    meet("third", "fourth");
    if (system("true 2>complaint") == 0)
        close(creat("last", 0600));
}

int main(int count, char **words) {
    const char *mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "known") == 0) {
        churns(1000000);
        takes_nothing();
        leaks();
        builds_table();
    } else if (strcmp(mode, "churns") == 0) {
        churns(30000000);
    } else if (strcmp(mode, "stacks") == 0) {
        use_stacks();
    } else if (strcmp(mode, "forks") == 0) {
        fork_from_threads();
    } else if (strcmp(mode, "spawns") == 0) {
        spawn(words[2]);
    } else if (strcmp(mode, "plugin") == 0) {
        call_plugin(words[2]);
    } else if (strcmp(mode, "steps") == 0) {
        take_steps();
    } else {
        holds();
    }
    return 0;
}
