#include "sym/arch/arch.h"

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP,
};

/* After the first eight come the instruction pointer, the flags and six segment registers. */
static const uint8_t register_of_perf[] = {
    RAX,         RBX,         RCX,         RDX,         RSI,         RDI,         RBP,         RSP,
    NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER,
    R8,          R9,          R10,         R11,         R12,         R13,         R14,         R15,
};

static const uint8_t signal_registers[] = {R8,  R9,  R10, R11, R12, R13, R14, R15,
                                           RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP};

const struct arch arch_x86_64 = {
    .architecture = ARCHITECTURE_X86_64,
    .plt = &plt_x86_64,
    .word_bytes = 8,
    .perf_registers = 0xff01ff,
    .register_of_perf = register_of_perf,
    .perf_register_count = COUNT_OF(register_of_perf),
    .perf_pc = 8,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .pc_register = RIP,
    .frame_record_ends_frame = true,
    .callee_saved = 1U << RBX | 1U << RBP | 1U << R12 | 1U << R13 | 1U << R14 | 1U << R15,
    .narrow = &arch_i386,
    .rule_from_code = x86_rule_from_code,
    .call_before = x86_call_before,
    .may_return = x86_may_return,
    .mark_functions = x86_mark_functions,
    /* mov $15, %rax or %eax; syscall. The registers lie past the start of ucontext. */
    .signal_trampolines = {{"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9, 40}, {"\xb8\x0f\x00\x00\x00\x0f\x05", 7, 40}},
    .signal_registers = signal_registers,
    .signal_register_count = COUNT_OF(signal_registers),
};
