/* Finds calls in x86 code by their bytes alone. */
#include "sym/arch/arch.h"

enum {
    CALL_DIRECT_OPCODE = 0xe8,
    CALL_INDIRECT_OPCODE = 0xff,
    LEA_OPCODE = 0x8d,
    LONGEST_CALL_BYTES = 7,
};

uint64_t x86_direct_callee(const struct machine_code *code, uint64_t return_address) {
    struct reader call = machine_code_at(code, return_address - 5);
    bool is_direct = reader_u8(&call) == CALL_DIRECT_OPCODE;
    uint64_t target = return_address + (uint64_t)(int64_t)(int32_t)reader_u32(&call);
    return is_direct && !call.failed ? target : 0;
}

/* 0 for any other instruction. */
static uint64_t indirect_call_bytes(struct reader call) {
    uint8_t opcode = reader_u8(&call);
    uint8_t modrm = reader_u8(&call);
    uint8_t mode = modrm >> 6;
    if (opcode != CALL_INDIRECT_OPCODE || (modrm >> 3 & 7) != 2)
        return 0;
    uint8_t base = mode != 3 && (modrm & 7) == 4 ? reader_u8(&call) : modrm;
    return call.at + (mode == 1 ? 1 : mode == 2 || (mode == 0 && (base & 7) == 5) ? 4 : 0);
}

enum call_kind x86_call_before(const struct machine_code *code, uint64_t address) {
    uint64_t callee = x86_direct_callee(code, address);
    if (callee && callee - code->start < code->size)
        return CALL_DIRECT;
    for (uint64_t length = 2; length <= LONGEST_CALL_BYTES; length++)
        if (indirect_call_bytes(machine_code_at(code, address - length)) == length)
            return CALL_INDIRECT;
    return callee ? CALL_DIRECT : CALL_NONE;
}

/* Whether the bytes before an address look like the end of another function: a return, a trap, a jump, a call that does
 * not return, or padding. */
static bool follows_function(const struct machine_code *code, uint64_t address) {
    static const struct {
        uint8_t back;
        const char *opcode;
    } ends[] = {{1, "\xc3"},     {1, "\xcc"},     {1, "\xf4"},     {1, "\x90"},    {2, "\x0f\x0b"}, {2, "\xeb"},
                {2, "\xff"},     {3, "\xff"},     {6, "\xff"},     {5, "\xe8"},    {5, "\xe9"},     {3, "\x0f\x1f"},
                {4, "\x0f\x1f"}, {5, "\x0f\x1f"}, {7, "\x0f\x1f"}, {8, "\x0f\x1f"}};
    for (size_t at = 0; at < COUNT_OF(ends); at++) {
        struct reader before = machine_code_at(code, address - ends[at].back);
        if (before.size >= ends[at].back && memcmp(before.bytes, ends[at].opcode, strlen(ends[at].opcode)) == 0)
            return true;
    }
    return false;
}

/* Marks where the 32-bit operand at an offset points. */
static void mark_operand(const struct machine_code *code, size_t at, bool is_relative, uint8_t *marks) {
    int32_t operand = (int32_t)reader_u32((struct reader[]){machine_code_at(code, code->start + at)});
    uint64_t target = (is_relative ? code->start + at + 4 : 0) + (uint64_t)(int64_t)operand;
    if (operand && ((is_relative && target % 16 == 0) || follows_function(code, target)))
        machine_code_mark(code, target, marks);
}

/* Moves an offset on to the next such byte that has one before it and another after it. */
static bool find_opcode(const struct machine_code *code, uint8_t opcode, size_t *at) {
    const uint8_t *found = *at + 2 < code->size ? memchr(code->bytes + *at + 1, opcode, code->size - *at - 2) : NULL;
    *at = found ? (size_t)(found - code->bytes) : *at;
    return found;
}

/* A function is called, or has its address taken: by lea, or in a program that is not position-independent by a move of
 * a constant. The byte 0x45 before a call's opcode makes it the offset of a local variable. */
void x86_mark_functions(const struct machine_code *code, uint8_t *marks) {
    for (size_t at = 0; find_opcode(code, CALL_DIRECT_OPCODE, &at);)
        if (code->bytes[at - 1] != 0x45)
            mark_operand(code, at + 1, true, marks);
    for (size_t at = 0; find_opcode(code, LEA_OPCODE, &at);)
        if ((code->bytes[at + 1] & 0xc7) == 5)
            mark_operand(code, at + 2, true, marks);
    for (size_t at = 2; code->start >= 0x400000 && at < code->size; at++)
        if ((code->bytes[at - 1] & 0xf8) == 0xb8 ||
            (code->bytes[at - 2] == 0xc7 && code->bytes[at - 1] != CALL_DIRECT_OPCODE))
            mark_operand(code, at, false, marks);
}
