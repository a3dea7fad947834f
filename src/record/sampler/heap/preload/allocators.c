/* Stands in for the allocator's functions, and passes each call on to the one that the program would have had. */
#include "record/sampler/heap/preload/sampling.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>

/* Each form of operator new: its symbol, its parameters after the size, the same as arguments, and its alignment. */
#define NEW_FORMS(X, new)                                                                                              \
    X(new, (size_t size), (size), 0)                                                                                   \
    X(new##RKSt9nothrow_t, (size_t size, const void *tag), (size, tag), 0)                                             \
    X(new##St11align_val_t, (size_t size, size_t align), (size, align), align)                                         \
    X(new##St11align_val_tRKSt9nothrow_t, (size_t size, size_t align, const void *tag), (size, align, tag), align)
#define EACH_NEW(X) NEW_FORMS(X, _Znwm) NEW_FORMS(X, _Znam)

#define DELETE_FORMS(X, delete)                                                                                        \
    X(delete, (void *block), (block))                                                                                  \
    X(delete##m, (void *block, size_t size), (block, size))                                                            \
    X(delete##RKSt9nothrow_t, (void *block, const void *tag), (block, tag))                                            \
    X(delete##St11align_val_t, (void *block, size_t align), (block, align))                                            \
    X(delete##mSt11align_val_t, (void *block, size_t size, size_t align), (block, size, align))                        \
    X(delete##St11align_val_tRKSt9nothrow_t, (void *block, size_t align, const void *tag), (block, align, tag))
#define EACH_DELETE(X) DELETE_FORMS(X, _ZdlPv) DELETE_FORMS(X, _ZdaPv)

/* The C functions that return a new block, with the size that it counts as. */
#define EACH_ALLOCATOR(X)                                                                                              \
    X(calloc, (size_t count, size_t size), (count, size), count *size)                                                 \
    X(aligned_alloc, (size_t align, size_t size), (align, size), size)                                                 \
    X(memalign, (size_t align, size_t size), (align, size), size)                                                      \
    X(valloc, (size_t size), (size), size)                                                                             \
    X(pvalloc, (size_t size), (size), size)

#define RETURNS_BLOCK(name, parameters, ...) void *(*name)parameters;
#define RETURNS_NOTHING(name, parameters, ...) void(*name) parameters;

static void free_slowly(void *block);

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
static struct {
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*realloc)(void *block, size_t size);
    int (*posix_memalign)(void **block, size_t align, size_t size);
    EACH_ALLOCATOR(RETURNS_BLOCK)
    EACH_NEW(RETURNS_BLOCK)
    EACH_DELETE(RETURNS_NOTHING)
} next = {.free = free_slowly};

#define FIND(name, ...) next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name);

/* The first call comes before there is a second thread. An old dlsym calls calloc, and does without if that fails. */
static __attribute__((noinline)) bool find_next(void) {
    static bool is_finding;
    if (is_finding)
        return false;
    is_finding = true;
    int saved = errno;
    FIND(free) FIND(realloc) FIND(posix_memalign) EACH_ALLOCATOR(FIND) FIND(malloc);
    errno = saved;
    return true;
}

static inline bool is_ready(void) {
    return __builtin_expect(next.malloc != NULL, true) || find_next();
}

/* A search that fails allocates its message, which is not the program's. */
static __attribute__((noinline)) void find_operators(void) {
    static bool has_searched;
    if (has_searched || !is_ready())
        return;
    has_searched = true;
    int saved = errno;
    struct thread_sampling before = this_thread;
    this_thread.left = SIZE_MAX;
    if (dlsym(RTLD_NEXT, "_Znwm")) {
        EACH_NEW(FIND) EACH_DELETE(FIND)
    }
    while (dlerror())
        continue;
    this_thread = before;
    errno = saved;
}

__attribute__((constructor)) static void find_before_main(void) {
    find_operators();
}

/* One of these functions may call another, as operator new calls malloc. The innermost counts the block. */
static inline void *count_once(uint64_t mark, void *block, size_t size) {
    if (mark == sampling_mark() && (sampling_is_loading() || !sampling_skips(size)))
        sampling_count(block, size);
    return block;
}

static __attribute__((noinline)) void release_if_sampled(const void *block) {
    struct block *sampled = sampling_take(block);
    if (sampled)
        sampling_release(sampled, block);
}

static __attribute__((noinline)) void *malloc_slowly(size_t size) {
    if (!is_ready())
        return NULL;
    void *block = next.malloc(size);
    sampling_count(block, size);
    return block;
}

/* A thread skips nothing until it has been here, and so found the next. */
EXPORTED void *malloc(size_t size) {
    return sampling_skips(size) ? next.malloc(size) : malloc_slowly(size);
}

static __attribute__((noinline)) void free_slowly(void *block) {
    release_if_sampled(block);
    if (is_ready())
        next.free(block);
}

EXPORTED void free(void *block) {
    if (__builtin_expect(blocks_may_hold(block), false))
        free_slowly(block);
    else
        next.free(block);
}

/* C23's, for which free will always do. */
EXPORTED void free_sized(void *block, size_t size);
void free_sized(void *block, size_t size) {
    (void)size;
    free(block);
}

EXPORTED void free_aligned_sized(void *block, size_t align, size_t size);
void free_aligned_sized(void *block, size_t align, size_t size) {
    (void)align, (void)size;
    free(block);
}

/* It counts as a free and an allocation, even in place. glibc's reallocarray calls it. */
EXPORTED void *realloc(void *old, size_t size) {
    if (!is_ready())
        return NULL;
    struct block *sampled = blocks_may_hold(old) ? sampling_take(old) : NULL;
    uint64_t mark = sampling_mark();
    void *block = next.realloc(old, size);
    if (sampled && !block && size)
        blocks_put_back(sampled, old);
    else if (sampled)
        sampling_release(sampled, old);
    return count_once(mark, block, size);
}

EXPORTED int posix_memalign(void **block, size_t align, size_t size) {
    if (!is_ready())
        return ENOMEM;
    uint64_t mark = sampling_mark();
    int failure = next.posix_memalign(block, align, size);
    count_once(mark, failure ? NULL : *block, size);
    return failure;
}

#define DEFINE_ALLOCATOR(name, parameters, arguments, size)                                                            \
    EXPORTED void *name parameters;                                                                                    \
    void *name parameters {                                                                                            \
        uint64_t mark = sampling_mark();                                                                               \
        return is_ready() ? count_once(mark, next.name arguments, size) : NULL;                                        \
    }
EACH_ALLOCATOR(DEFINE_ALLOCATOR) // NOLINT(readability-redundant-declaration)

/* A C program may load C++ code later, whose operators are then in no scope that we can search by default. Theirs is
 * needed only to deal with a failure. */
static void *find_for_caller(const char *name, const void *caller) {
    Dl_info place;
    void *library = dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = library ? dlsym(library, name) : NULL;
    if (!found)
        abort();
    dlclose(library);
    return found;
}

static void *new_from_malloc(size_t size, size_t align) {
    void *block = NULL;
    if (!align)
        return malloc(size ? size : 1);
    return posix_memalign(&block, GREATER(align, sizeof block), size ? size : 1) ? NULL : block;
}

#define DEFINE_NEW(name, parameters, arguments, align)                                                                 \
    EXPORTED void *name parameters;                                                                                    \
    void *name parameters {                                                                                            \
        if (!next.name)                                                                                                \
            find_operators();                                                                                          \
        uint64_t mark = sampling_mark();                                                                               \
        if (next.name)                                                                                                 \
            return count_once(mark, next.name arguments, size);                                                        \
        void *block = new_from_malloc(size, align);                                                                    \
        return block ? block : ((__typeof__(next.name))find_for_caller(#name, __builtin_return_address(0)))arguments;  \
    }
EACH_NEW(DEFINE_NEW)

#define DEFINE_DELETE(name, parameters, arguments)                                                                     \
    EXPORTED void name parameters;                                                                                     \
    void name parameters {                                                                                             \
        if (blocks_may_hold(block))                                                                                    \
            release_if_sampled(block);                                                                                 \
        if (next.name)                                                                                                 \
            next.name arguments;                                                                                       \
        else                                                                                                           \
            free(block);                                                                                               \
    }
EACH_DELETE(DEFINE_DELETE)
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
