/* Copies a live thread's stack, of any depth: as much of it as earlier walks have shown to be needed. */
#pragma once

#include "core/base/buffer.h"
#include "record/unwind/unwinder.h"

enum {
    USUAL_COPY_BYTES = 1 << 16,
    LARGEST_COPY_BYTES = 1 << 26,
};

/* What is known of a thread's stacks. All zeros is a shallow one. */
struct stack_extent {
    uint64_t top;     /* no stack that lies below this reaches above it */
    uint64_t deepest; /* in bytes */
    bool is_unknown;  /* the last walk ran out of its copy */
};

struct stack_copy {
    struct registers registers;
    struct buffer bytes; /* from the stack pointer up; its memory serves again */
    bool is_full;        /* the stack may go on */
};

/* Up to `size` bytes, or to the first page that is not mapped. */
void stack_read(int32_t tid, uint64_t address, size_t size, struct buffer *bytes);
/* For a copy that has its registers. `fixed_bytes` is the size that the user chose, or 0. */
void stack_copy_take(struct stack_copy *copy, int32_t tid, const struct stack_extent *extent, uint32_t fixed_bytes);
struct stack_memory stack_copy_memory(const struct stack_copy *copy);
/* Learns from the walk of `copy` that has just ended, and returns how many bytes deep that went. */
uint64_t stack_extent_learn(struct stack_extent *extent, const struct stack_copy *copy, const struct unwinder *unwinder,
                            enum unwind_end end);
