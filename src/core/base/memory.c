#include "core/base/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    THREAD_STACK_BYTES = 2 << 20, /* glibc's are 8 MB, and musl's too small for the demangler */
};

static pthread_mutex_t rescue_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    void (*run)(void *);
    void *context;
} rescues[RESCUE_COUNT];

bool memory_is_limited(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void memory_start(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
#ifdef M_ARENA_MAX
    /* Each thread's arena sets aside 64 MB. */
    if (memory_is_limited())
        mallopt(M_ARENA_MAX, 1);
#endif
}

void memory_set_rescue(enum memory_rescue which, void (*run)(void *context), void *context) {
    pthread_mutex_lock(&rescue_lock);
    rescues[which].run = run;
    rescues[which].context = context;
    pthread_mutex_unlock(&rescue_lock);
}

void memory_exhausted(void) {
    pthread_mutex_lock(&rescue_lock); /* other threads that run out stay here */
    for (size_t at = 0; at < RESCUE_COUNT; at++)
        if (rescues[at].run)
            rescues[at].run(rescues[at].context);
    fprintf(stderr, "tuiprof: out of memory.%s Raise the limit with ulimit -v, or record less.\n",
            rescues[RESCUE_RECORDING].run ? " What was recorded until then is in the file." : "");
    _exit(1);
}

void *memory_checked(void *block) {
    if (!block)
        memory_exhausted();
    return block;
}

static void *checked(void *block, size_t size) {
    memory_checked(block);
    /* The big tables are read at random, and would spend their time on page faults and TLB misses. */
    if (size >= HUGE_PAGE_BYTES) {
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
    size_t bytes;
    if (!block && !__builtin_mul_overflow(count, size, &bytes) && bytes >= HUGE_PAGE_BYTES)
        return checked(posix_memalign(&block, HUGE_PAGE_BYTES, bytes) == 0 ? block : NULL, bytes);
    return checked(reallocarray(block, GREATER(count, 1), size), count * size);
}

void *memory_copy(const void *bytes, size_t size) {
    void *copy = memory_allocate(size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}
