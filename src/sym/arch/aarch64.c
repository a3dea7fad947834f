#include "sym/arch/arch.h"

enum {
    X29 = 29,
    SP = 31,
    PC = 32,
};

static const uint8_t register_of_perf[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,         16,
                                           17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, SP, NO_REGISTER};

const struct arch arch_aarch64 = {
    .architecture = ARCHITECTURE_AARCH64,
    .plt = &plt_aarch64,
    .link_register = LINK_REGISTER_SAMPLED,
    .perf_link_register = UINT64_C(1) << 30,
    .authentication_bits = UINT64_MAX << 48,
    .perf_registers = (UINT64_C(1) << 33) - 1,
    .register_of_perf = register_of_perf,
    .perf_register_count = COUNT_OF(register_of_perf),
    .perf_pc = 32,
    .stack_pointer = SP,
    .frame_pointer = X29,
    .pc_register = PC,
    .callee_saved = (1U << (X29 + 1)) - (1U << 19),
    .rule_from_code = aarch64_rule_from_code,
    .signal_return = "\x68\x11\x80\xd2\x01\x00\x00\xd4", /* mov x8, #139; svc #0 */
    .signal_return_bytes = 8,
    .signal_register_offset = 128 + 176 + 8, /* past siginfo, the start of ucontext, and the fault address */
    .signal_registers = register_of_perf,
    .signal_register_count = SP + 1,
};
