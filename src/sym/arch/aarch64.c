#include "sym/arch/arch.h"

enum {
    X29 = 29,
    SP = 31,
    PC = 32,
};

static const uint8_t register_of_perf[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,         16,
                                           17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, SP, NO_REGISTER};

/* The handler returns with the stack pointer at the kernel's rt_sigframe: 128 bytes of siginfo, 176 of ucontext before
 * the machine context, and in that the fault address, x0 to x30, sp and pc. */
static bool leave_signal_frame(const uint8_t *code, size_t size, const struct stack_copy *stack,
                               struct registers *registers) {
    static const uint8_t trampoline[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4}; /* mov x8, #139; svc #0 */
    if (size < sizeof trampoline || memcmp(code, trampoline, sizeof trampoline) != 0)
        return false;
    uint64_t saved = registers->values[SP] + 128 + 176 + 8;
    struct registers interrupted = {.known = UINT32_MAX};
    for (uint64_t number = 0; number <= SP; number++)
        if (!stack_copy_word(stack, saved + 8 * number, &interrupted.values[number]))
            return false;
    if (!stack_copy_word(stack, saved + 8 * (SP + 1), &interrupted.pc))
        return false;
    *registers = interrupted;
    return true;
}

const struct arch arch_aarch64 = {
    .architecture = ARCHITECTURE_AARCH64,
    .plt_header_bytes = 32,
    .plt_stub_bytes = 16,
    .link_register = LINK_REGISTER_SAMPLED,
    .authentication_bits = UINT64_MAX << 48,
    .perf_registers = (UINT64_C(1) << 33) - 1,
    .register_of_perf = register_of_perf,
    .perf_register_count = COUNT_OF(register_of_perf),
    .perf_pc = 32,
    .stack_pointer = SP,
    .frame_pointer = X29,
    .pc_register = PC,
    .callee_saved = (1U << (X29 + 1)) - (1U << 19),
    .leave_signal_frame = leave_signal_frame,
};
