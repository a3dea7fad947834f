/* What differs by architecture. It is chosen by a binary's or a recording's architecture, never by the host's. */
#pragma once

#include "core/trace.h"
#include "sym/arch/machine_code.h"
#include "sym/arch/plt_stub.h"
#include "sym/cfi/unwind_rule.h"

/* Registers go by their DWARF numbers. */
enum {
    REGISTER_LIMIT = 32,
    NO_REGISTER = 0xff,
};

struct registers {
    uint64_t pc;
    uint64_t values[REGISTER_LIMIT];
    uint32_t known; /* a bit for each of `values` */
};

static inline bool registers_know(const struct registers *registers, uint64_t number) {
    return number < REGISTER_LIMIT && (registers->known >> number & 1);
}

/* How a frame-pointer chain tells of a return address that a call left in a register. */
enum link_register {
    LINK_REGISTER_NONE,
    LINK_REGISTER_IN_CHAIN, /* the kernel puts it after the sampled address, stale or not */
    LINK_REGISTER_SAMPLED,  /* the chain lacks it, and it may be among the sample's registers */
};

/* Code that a signal handler returns to, which often has no usable unwind rules. */
struct signal_trampoline {
    const char *code;
    uint8_t bytes;
    uint16_t register_offset; /* of the interrupted registers, from the stack pointer */
};

struct arch {
    enum architecture architecture;

    const struct plt_abi *plt; /* NULL where the linker gives its stubs symbols */
    bool odd_addresses_are_thumb;

    enum link_register link_register;
    uint64_t perf_link_register;  /* for LINK_REGISTER_SAMPLED: the sample_regs_user to ask for */
    uint64_t authentication_bits; /* where a return address in user space may carry a signature */

    /* The rest is for unwinding stack copies, which is possible where `perf_registers` is not 0. */
    uint8_t word_bytes;
    uint64_t perf_registers;         /* the sample_regs_user to ask for */
    const uint8_t *register_of_perf; /* by perf's number */
    uint8_t perf_register_count, perf_pc;
    uint8_t stack_pointer, frame_pointer, pc_register;
    bool frame_record_ends_frame; /* else a frame pointer does not tell where the caller's stack pointer was */
    uint32_t callee_saved;
    const struct arch *narrow; /* that of a 32-bit process, if its stacks can be unwound */

    /* For code without unwind tables. Works out a rule that is plain or outermost. */
    bool (*rule_from_code)(const struct arch *arch, const struct machine_code *code, uint64_t address, bool exact,
                           struct unwind_rule *rule);
    enum call_kind (*call_before)(const struct machine_code *code, uint64_t address);
    /* These may be NULL. False if the code from an address only ever calls something that does not return. */
    bool (*may_return)(const struct arch *arch, const struct machine_code *code, uint64_t address);
    /* Whether the frame pointer is the function's own, where its rule does not serve. */
    bool (*keeps_frame_pointer)(const struct machine_code *code, uint64_t address, bool exact);
    /* Marks what may start a function, with machine_code_mark. */
    void (*mark_functions)(const struct machine_code *code, uint8_t *marks);

    struct signal_trampoline signal_trampolines[2];
    /* The order of a signal frame's registers, a word each. The pc follows them. */
    uint8_t signal_register_count;
    const uint8_t *signal_registers;
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64;

const struct arch *arch_of(enum architecture architecture);
enum architecture architecture_of_elf(uint16_t machine, bool big_endian);
enum architecture architecture_of_host(void);

bool aarch64_rule_from_code(const struct arch *arch, const struct machine_code *code, uint64_t address, bool exact,
                            struct unwind_rule *rule);
bool x86_rule_from_code(const struct arch *arch, const struct machine_code *code, uint64_t address, bool exact,
                        struct unwind_rule *rule);
bool x86_may_return(const struct arch *arch, const struct machine_code *code, uint64_t address);
enum call_kind x86_call_before(const struct machine_code *code, uint64_t address);
/* 0 unless a direct call returns to the address. */
uint64_t x86_direct_callee(const struct machine_code *code, uint64_t return_address);
void x86_mark_functions(const struct machine_code *code, uint8_t *marks);
