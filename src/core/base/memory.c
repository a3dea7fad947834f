#include "core/base/memory.h"

#include <stdio.h>

static void *checked(void *block) {
    if (!block) {
        fputs("tuiprof: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *memory_allocate(size_t count, size_t size) {
    return memory_resize(NULL, count, size);
}

void *memory_zeroed(size_t count, size_t size) {
    return checked(calloc(GREATER(count, 1), size));
}

void *memory_resize(void *block, size_t count, size_t size) {
    return checked(reallocarray(block, GREATER(count, 1), size));
}

void *memory_copy(const void *bytes, size_t size) {
    void *copy = memory_allocate(size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}
