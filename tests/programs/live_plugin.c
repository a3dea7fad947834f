/* A library whose builds differ in nothing but a function's name. */
#ifndef WORK_NAME
#define WORK_NAME works
#endif

void plugin_entry(void);

static __attribute__((noinline)) void WORK_NAME(void) {
    for (int step = 0; step < 200000; step++)
        __asm__ volatile("");
}

void plugin_entry(void) {
    WORK_NAME();
    __asm__ volatile("");
}
