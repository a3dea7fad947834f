#include "sym/arch/arch.h"

enum {
    EAX,
    ECX,
    EDX,
    EBX,
    ESP,
    EBP,
    ESI,
    EDI,
    EIP,
};

static const uint8_t register_of_perf[] = {EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, NO_REGISTER};

/* The last two are the trap's number and its error code. */
static const uint8_t signal_registers[] = {EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX, NO_REGISTER, NO_REGISTER};

const struct arch arch_i386 = {
    .architecture = ARCHITECTURE_I386,
    .plt = &plt_i386,
    .word_bytes = 4,
    .perf_registers = 0x1ff,
    .register_of_perf = register_of_perf,
    .perf_register_count = COUNT_OF(register_of_perf),
    .perf_pc = 8,
    .stack_pointer = ESP,
    .frame_pointer = EBP,
    .pc_register = EIP,
    .frame_record_ends_frame = true,
    .callee_saved = 1U << EBX | 1U << EBP | 1U << ESI | 1U << EDI,
    .rule_from_code = x86_rule_from_code,
    .may_return = x86_may_return,
    .call_before = x86_call_before,
    .mark_functions = x86_mark_functions,
    .narrow = &arch_i386,
    /* For sigreturn, the registers lie past the signal's number and four segment registers. For rt_sigreturn, two
     * pointers, siginfo and the start of ucontext come between those. */
    .signal_trampolines = {{"\x58\xb8\x77\x00\x00\x00\xcd\x80", 8, 4 + 16},
                           {"\xb8\xad\x00\x00\x00\xcd\x80", 7, 4 + 8 + 128 + 20 + 16}},
    .signal_registers = signal_registers,
    .signal_register_count = COUNT_OF(signal_registers),
};
