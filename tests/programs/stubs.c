/* Calls an import, an import whose address is taken, and an indirect function, each twice. It needs no libc. */
#ifdef LIBRARY
void first(void) {}

void second(void) {}
#else
void first(void), second(void), third(void);
void (*volatile taken)(void);

static void chosen(void) {}

static void (*choose(void))(void) {
    void (*volatile unforeseen)(void) = chosen;
    return unforeseen;
}

__attribute__((ifunc("choose"))) void third(void);

void begin(void) {
#if defined(__x86_64__) || defined(__i386__)
    __asm__ volatile("int3; trapped:");
#endif
    taken = second;
    for (volatile int round = 0; round < 2; round++) {
        first();
        second();
        third();
    }
    __builtin_trap();
}
#endif
