/* A thread's memory as the unwinder reads it: a window, which is either all that there is, as with a stack copy, or is
 * filled on demand from a thread that stands still. It is only ever in memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct stack_memory {
    const uint8_t *bytes;
    uint64_t start, size;
    bool swap; /* its byte order is not the host's */
    /* Called when 8 bytes lie outside the window, to move or grow the window over them if it can. It may be NULL. */
    void (*fetch)(struct stack_memory *stack, uint64_t address);
    void *context;
    bool is_narrow; /* words are 32 bits, and little-endian; the unwinder sets it */
};

/* Reads from the window as it is. */
static inline bool stack_memory_peek(const struct stack_memory *stack, uint64_t address, uint64_t *word) {
    uint64_t offset = address - stack->start;
    if (stack->size < sizeof *word || offset > stack->size - sizeof *word)
        return false;
    uint64_t stored;
    memcpy(&stored, stack->bytes + offset, sizeof stored);
    stored = stack->swap ? __builtin_bswap64(stored) : stored;
    *word = stack->is_narrow ? (uint32_t)stored : stored;
    return true;
}

static inline bool stack_memory_read(struct stack_memory *stack, uint64_t address, uint64_t *word) {
    if (__builtin_expect(stack_memory_peek(stack, address, word), true))
        return true;
    if (stack->fetch)
        stack->fetch(stack, address);
    return stack_memory_peek(stack, address, word);
}
