/* Preloaded, it fails the main thread's reallocarray once the file "full" is there. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdlib.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void *reallocarray(void *block, size_t count, size_t size) {
    return gettid() == getpid() && access("full", F_OK) == 0 ? NULL : realloc(block, count * size);
}
