/* Runs through the shapes of frame that compilers make, for a fifth of a second of CPU time, on a second thread. */
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" ::"r"(value) : "memory")

static volatile unsigned counter;
static char text[2000];
static size_t (*volatile length)(const char *) = strlen;

APART void leaf(void) {
    for (int round = 0; round < 100; round++)
        counter++;
}

APART void many_arguments(long a, long b, long c, long d, long e, long f, long g, long h) {
    leaf();
    KEEP(a + b + c + d + e + f + g + h);
}

APART void grows(size_t bytes) {
    KEEP(alloca(bytes));
    leaf();
    KEEP(bytes);
}

APART void realigns(void) {
    _Alignas(64) char block[64];
    KEEP(block);
    KEEP(alloca(counter % 64 + 1));
    leaf();
    KEEP(block);
}

APART void probes(void) {
    char block[20000];
    KEEP(block);
    leaf();
    KEEP(block);
}

APART void recurses(unsigned depth) {
    if (!depth)
        return;
    recurses(depth - 1);
    if (counter == 1)
        abort();
    leaf();
}

static int order(const void *first, const void *second) {
    leaf();
    return *(const char *)first - *(const char *)second;
}

static void *finish(void) {
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    if (spent.tv_sec || spent.tv_nsec > 200000000)
        _Exit(0);
    return NULL;
}

APART _Noreturn void interprets(void) {
    for (unsigned step = 0;; step++) {
        switch (step % 8) {
        case 0:
            many_arguments(step, step, step, step, step, step, step, step);
            break;
        case 1:
            grows(step % 512 + 1);
            break;
        case 2:
            realigns();
            break;
        case 3:
            probes();
            break;
        case 4:
            recurses(step % 5);
            break;
        case 5:
            qsort(text, 3, 1, order);
            break;
        case 6:
            KEEP(length(text));
            break;
        default:
            KEEP(step % 1024 == 7 ? finish() : NULL);
        }
    }
}

APART void *worker(void *unused) {
    KEEP(unused);
    interprets();
}

int main(void) {
    counter = 2;
    memset(text, 'x', sizeof text - 1);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    return pthread_join(thread, NULL);
}
