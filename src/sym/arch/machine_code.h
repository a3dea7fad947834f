/* Code that has no unwind tables, as an architecture's analysis of it sees it. */
#pragma once

#include "core/base/reader.h"

struct function_start {
    uint64_t address;
    uint64_t entry; /* where its function is called: elsewhere, for a cold part */
    uint64_t end;   /* 0 unless a symbol vouches for it; then it may be a mere label */
};

struct machine_code {
    const uint8_t *bytes;
    uint64_t start, size;
    /* The last function that starts at or before an address, or NULL. It may itself be NULL. */
    const struct function_start *(*find_function)(void *context, uint64_t address);
    void *context;
};

/* Little-endian, from an address to the end. It is empty if the address is outside. */
static inline struct reader machine_code_at(const struct machine_code *code, uint64_t address) {
    uint64_t offset = LESSER(address - code->start, code->size);
    return reader_over(code->bytes + offset, code->size - offset, HOST_IS_BIG_ENDIAN);
}

static inline const struct function_start *machine_code_function(const struct machine_code *code, uint64_t address) {
    return code->find_function ? code->find_function(code->context, address) : NULL;
}

/* Whether an address may start a function is a bit for each byte of the code. */
static inline void machine_code_mark(const struct machine_code *code, uint64_t address, uint8_t *marks) {
    uint64_t offset = address - code->start;
    if (offset < code->size)
        marks[offset / 8] |= (uint8_t)(1U << offset % 8);
}
