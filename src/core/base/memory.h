/* Allocation that never returns NULL, and the small macros that every file needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Tables refer to each other by 32-bit index. This index refers to nothing. */
#define NONE UINT32_MAX

/* A new block of this size or more is in huge pages, where the kernel allows. */
#define HUGE_PAGE_BYTES (2 << 20)
#define CACHE_LINE_BYTES 64

/* For an inner loop's parts, above all those that a constant argument specializes. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define SWAP(a, b)                                                                                                     \
    do {                                                                                                               \
        __typeof__(a) swapped_ = (a);                                                                                  \
        (a) = (b);                                                                                                     \
        (b) = swapped_;                                                                                                \
    } while (0)
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Calls release(&variable) when the variable leaves its scope. */
#define SCOPED(release) __attribute__((cleanup(release), unused))
/* A pointer that is freed when it leaves its scope. */
#define OWNED SCOPED(memory_release)

/* Fits the allocator and new threads' stacks to a limit on the address space. Call it before starting any thread. */
void memory_start(void);
/* By ulimit -v, so that addresses which are only set aside count too. */
bool memory_is_limited(void);

/* What is done, in this order, when memory has run out. Each may run on any thread, and should allocate nothing. */
enum memory_rescue {
    RESCUE_RECORDING,
    RESCUE_TERMINAL,
    RESCUE_COUNT,
};
/* `run` may be NULL. */
void memory_set_rescue(enum memory_rescue which, void (*run)(void *context), void *context);
/* Runs the rescues, says that memory has run out, and exits with 1. */
__attribute__((noreturn)) void memory_exhausted(void);
/* For what a library has allocated. */
__attribute__((returns_nonnull)) void *memory_checked(void *block);

/* These end the program when memory runs out, so a size that comes from a file is checked first. */
__attribute__((returns_nonnull)) void *memory_allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_copy(const void *bytes, size_t size);

static inline void memory_release(void *pointer_to_pointer) {
    void *block;
    memcpy(&block, pointer_to_pointer, sizeof block);
    free(block);
}
