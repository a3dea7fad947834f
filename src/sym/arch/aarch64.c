#include "sym/arch/arch.h"

enum {
    X29 = 29,
    SP = 31,
    X30 = 30,
    PC = 32,
    LONGEST_FUNCTION_BYTES = 1 << 16,
};

static const uint8_t register_of_perf[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,         16,
                                           17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, SP, NO_REGISTER};

static uint32_t instruction_at(const struct machine_code *code, uint64_t address) {
    struct reader reader = machine_code_at(code, address);
    return reader_u32(&reader);
}

static enum call_kind call_before(const struct machine_code *code, uint64_t address) {
    uint32_t word = instruction_at(code, address - 4);
    if ((word & 0xfc000000) == 0x94000000)
        return CALL_DIRECT;
    return (word & 0xfeff0000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE;
}

/* Looks back for the prologue, which points x29 at the stack after it has stored x30 there. A function that has made no
 * call may have no prologue, so from an exact address the search ends at anything that may end another function. */
static bool keeps_frame_pointer(const struct machine_code *code, uint64_t address, bool exact) {
    const struct function_start *function = machine_code_function(code, address - !exact);
    uint64_t reach = LESSER(address - (function ? function->address : code->start), LONGEST_FUNCTION_BYTES);
    for (uint64_t back = 4; back <= reach; back += 4) {
        uint32_t word = instruction_at(code, address - back);
        if ((word & 0xff8003ff) == (0x91000000 | SP << 5 | X29)) /* add x29, sp, #n */
            return true;
        bool is_pair = (word & 0xfe4003e0) == (0xa8000000 | SP << 5);
        bool is_single = (word & 0xfec003e0) == (0xf8000000 | SP << 5);
        bool ends = (word & 0xfc000000) == 0x14000000 || (word & 0xfe200000) == 0xd6000000; /* b; br, ret */
        if (((is_pair || is_single) && (word & 31) == X30) || (is_pair && (word >> 10 & 31) == X30) ||
            (exact && ends && !(function && address < function->end)))
            return false;
    }
    return false;
}

const struct arch arch_aarch64 = {
    .architecture = ARCHITECTURE_AARCH64,
    .plt = &plt_aarch64,
    .link_register = LINK_REGISTER_SAMPLED,
    .perf_link_register = UINT64_C(1) << 30,
    .authentication_bits = UINT64_MAX << 48,
    .word_bytes = 8,
    .perf_registers = (UINT64_C(1) << 33) - 1,
    .register_of_perf = register_of_perf,
    .perf_register_count = COUNT_OF(register_of_perf),
    .perf_pc = 32,
    .stack_pointer = SP,
    .frame_pointer = X29,
    .pc_register = PC,
    .callee_saved = (1U << (X29 + 1)) - (1U << 19),
    .rule_from_code = aarch64_rule_from_code,
    .call_before = call_before,
    .keeps_frame_pointer = keeps_frame_pointer,
    /* mov x8, #139; svc #0. The registers lie past siginfo, the start of ucontext, and the fault address. */
    .signal_trampolines = {{"\x68\x11\x80\xd2\x01\x00\x00\xd4", 8, 128 + 176 + 8}},
    .signal_registers = register_of_perf,
    .signal_register_count = SP + 1,
};
