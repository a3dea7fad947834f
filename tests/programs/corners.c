/* Stacks that are easy to get wrong. Usage: corners CASE. Each case spins for a fifth of a second of CPU time. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define NOT_A_TAIL_CALL() __asm__ volatile("" ::: "memory")

static volatile unsigned long counter;

static void leave(int signal) {
    _exit(signal != SIGPROF);
}

static inline __attribute__((always_inline)) void bump(void) {
    counter++; /* bump's line */
}

APART void forever(void) {
    for (;;)
        bump(); /* bump's call */
}

/* The compiler takes this to return. */
APART void stuck(void) {
    __asm__ volatile("1: nop; nop; jmp 1b");
}

APART void middle(void) {
    stuck(); /* stuck's call */
    bump();
}

APART void last_call(void) {
    counter = 1;
    forever(); /* the last instruction */
}

APART void first_byte(void) {
    __asm__ volatile("1: jmp 1b");
}

APART void handler(int signal) {
    counter = (unsigned long)signal;
    stuck();
    NOT_A_TAIL_CALL();
}

APART void nest(int levels, size_t bytes) {
    char *room = alloca(bytes);
    __asm__ volatile("" : : "r"(room) : "memory");
    if (levels)
        nest(levels - 1, bytes);
    else
        stuck();
    NOT_A_TAIL_CALL();
}

/* With alloca too, GCC finds this frame's address by an expression. */
APART void realigned(size_t bytes) {
    _Alignas(64) char block[64];
    char *room = alloca(bytes);
    __asm__ volatile("" : : "r"(block), "r"(room) : "memory");
    stuck();
    NOT_A_TAIL_CALL();
}

APART int order(const void *first, const void *second) {
    stuck();
    return first < second;
}

APART void read_clock(void) {
    for (struct timespec now;;)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

APART void call_import(void) {
    for (const char *volatile text = "";;)
        counter = strlen(text);
}

int main(int count, char **arguments) {
    const char *name = arguments[count - 1];
    signal(SIGPROF, leave);
    signal(SIGVTALRM, handler);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
    if (strcmp(name, "returns") == 0)
        middle();
    if (strcmp(name, "noreturn") == 0)
        last_call();
    if (strcmp(name, "signal") == 0 &&
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 10000}, NULL) == 0)
        first_byte();
    if (strcmp(name, "deep") == 0)
        nest(600, (size_t)count * 16);
    if (strcmp(name, "too-deep") == 0)
        nest(2000, (size_t)count * 128);
    if (strcmp(name, "huge-frame") == 0)
        nest(0, (size_t)count << 16);
    if (strcmp(name, "realigned") == 0)
        realigned((size_t)count);
    if (strcmp(name, "callback") == 0)
        qsort((int[]){1, 2}, 2, sizeof(int), order);
    if (strcmp(name, "vdso") == 0)
        read_clock();
    if (strcmp(name, "plt") == 0)
        call_import();
    return 1;
}
