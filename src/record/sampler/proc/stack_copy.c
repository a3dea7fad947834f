#include "record/sampler/proc/stack_copy.h"

#include <sys/uio.h>

enum {
    GROWTH = 8,              /* how many times deeper than ever a stack may be, and still be copied whole */
    ROOT_FRAME_BYTES = 4096, /* what is copied above the outermost frame's stack pointer */
};

static uint64_t stack_pointer(const struct stack_copy *copy) {
    return copy->registers.values[arch_of(architecture_of_host())->stack_pointer];
}

static uint64_t largest_copy(const struct stack_extent *extent) {
    return extent->is_unknown ? LARGEST_COPY_BYTES
                              : GREATER(LESSER(GROWTH * extent->deepest, LARGEST_COPY_BYTES), USUAL_COPY_BYTES);
}

void stack_read(int32_t tid, uint64_t address, size_t size, struct buffer *bytes) {
    /* In growing pieces, so that memory is taken only for what is mapped. */
    for (bytes->count = 0; bytes->count < size;) {
        size_t piece =
            LESSER(size, GREATER(bytes->capacity, 4 * GREATER(bytes->count, USUAL_COPY_BYTES))) - bytes->count;
        ARRAY_RESERVE(*bytes, bytes->count + piece);
        struct iovec ours = {bytes->items + bytes->count, piece};
        struct iovec theirs = {.iov_len = piece};
        memcpy(&theirs.iov_base, &(uintptr_t){(uintptr_t)(address + bytes->count)}, sizeof theirs.iov_base);
        ssize_t got = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
        bytes->count += (size_t)GREATER(got, 0);
        if (got != (ssize_t)piece)
            return;
    }
}

void stack_copy_take(struct stack_copy *copy, int32_t tid, const struct stack_extent *extent, uint32_t fixed_bytes) {
    uint64_t start = stack_pointer(copy);
    uint64_t size = LESSER(largest_copy(extent), start < extent->top ? extent->top - start : UINT64_MAX);
    size = fixed_bytes ? LESSER(fixed_bytes, LARGEST_COPY_BYTES) : size;
    stack_read(tid, start, copy->registers.known ? (size_t)size : 0, &copy->bytes);
    copy->is_full = copy->bytes.count == size;
}

struct stack_memory stack_copy_memory(const struct stack_copy *copy) {
    return (struct stack_memory){copy->bytes.items, stack_pointer(copy), copy->bytes.count};
}

uint64_t stack_extent_learn(struct stack_extent *extent, const struct stack_copy *copy, const struct unwinder *unwinder,
                            enum unwind_end end) {
    extent->is_unknown = end == UNWIND_OUT_OF_COPY && copy->is_full;
    if (extent->is_unknown) {
        extent->top = 0;
        return copy->bytes.count;
    }
    uint64_t depth = ARRAY_LAST(unwinder->frames).stack_pointer - stack_pointer(copy);
    if (depth > LARGEST_COPY_BYTES) /* a signal frame led to another stack */
        return 0;
    extent->deepest = GREATER(extent->deepest, depth);
    /* A fiber's stack may lie within its thread's, so a top that is only a little lower changes nothing. */
    uint64_t top = stack_pointer(copy) + depth + ROOT_FRAME_BYTES;
    if (extent->top - top > largest_copy(extent))
        extent->top = top;
    return depth;
}
