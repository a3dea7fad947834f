#include "core/base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGE_BYTES = 4 << 20,
};

static void *checked(void *block, size_t size) {
    if (!block) {
        fputs("tuiprof: out of memory\n", stderr);
        abort();
    }
    /* The big tables are read at random, and would spend their time on page faults and TLB misses. */
    if (size >= LARGE_BYTES) {
        size_t lead = (uintptr_t)block % (uintptr_t)getpagesize();
        madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
    }
    return block;
}

void *memory_allocate(size_t count, size_t size) {
    return memory_resize(NULL, count, size);
}

void *memory_zeroed(size_t count, size_t size) {
    return checked(calloc(GREATER(count, 1), size), count * size);
}

void *memory_resize(void *block, size_t count, size_t size) {
    return checked(reallocarray(block, GREATER(count, 1), size), count * size);
}

void *memory_copy(const void *bytes, size_t size) {
    void *copy = memory_allocate(size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}
