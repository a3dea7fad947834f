// A template inlined into two hosts, recursion, a cold part, and a call that ends its function.
// With an argument, it runs until it is stopped.
#include "annotated.hpp"

// With the standard library's headers, clang 14 writes no checksums of source files.
extern "C" [[noreturn]] void abort();
extern "C" [[noreturn]] void exit(int);

[[gnu::noinline]] unsigned long heavy(unsigned long state, long steps) {
    return stir<1>(state, 3 * steps);
}

[[gnu::noinline]] unsigned long light(unsigned long state, long steps) {
    for (long step = 0; step < steps; step++) {
        state ^= state >> 7;
        asm volatile("" : "+r"(state));
    }
    return stir<1>(state, steps);
}

[[gnu::noinline]] unsigned long descend(unsigned long state, long steps, int depth) {
    if (steps < 0)
        abort();
    state = depth ? descend(state, steps, depth - 1) : stir<2>(state, steps);
    asm volatile("" : "+r"(state));
    return state;
}

[[noreturn, gnu::noinline]] void finish(unsigned long state, long steps) {
    exit(stir<2>(state, steps) == 1);
}

[[gnu::noinline]] void leave(unsigned long state, long steps) {
    finish(state, 10 * steps);
}

int main(int argc, char **) {
    unsigned long state = 1;
    long steps = 1000000 + argc;
    for (long round = 0; argc > 1 || round < 30; round++) {
        state = heavy(state, steps);
        state = light(state, steps);
        state = descend(state, steps, 5);
    }
    leave(state, steps);
}
