/* Runs x86 instructions on symbolic values, as far as they bear on the stack: each value is what a register held at the
 * start, or a word that was loaded, plus a constant. */
#pragma once

#include "sym/arch/arch.h"

#include <Zydis/Zydis.h>

enum {
    X86_REGISTERS = 16,
    X86_MOST_STORES = 24,
};

enum {
    SYMBOL_UNKNOWN,
    SYMBOL_ZERO,
    SYMBOL_OF_REGISTER,                              /* plus its DWARF number */
    SYMBOL_MADE = SYMBOL_OF_REGISTER + X86_REGISTERS /* and on: see `origins` */
};

struct x86_value {
    uint32_t symbol;
    int32_t offset;
};

struct x86_store {
    struct x86_value address, value;
};

struct x86_state {
    uint64_t pc;
    struct x86_value registers[X86_REGISTERS];
    struct x86_store stores[X86_MOST_STORES];
    size_t store_count;
};

struct x86_machine {
    const struct arch *arch;
    const struct machine_code *code;
    ZydisDecoder decoder;
    /* By made symbol: the address that it was loaded from. That is unknown for a realigned stack pointer. */
    ARRAY(struct x86_value) origins;
};

enum x86_flow {
    FLOW_NEXT,
    FLOW_PADDING,
    FLOW_BRANCH, /* to the target, or on */
    FLOW_JUMP,
    FLOW_CALL, /* the target is 0 if it is indirect */
    FLOW_RETURN,
    FLOW_IMPORT,   /* a jump through the GOT, which is a tail call */
    FLOW_INDIRECT, /* any other indirect jump: a tail call or a switch */
    FLOW_TRAP,     /* or bytes that are no instruction */
};

void x86_machine_init(struct x86_machine *machine, const struct arch *arch, const struct machine_code *code);
void x86_machine_free(struct x86_machine *machine);

struct x86_state x86_state_at(uint64_t pc);
/* Leaves the pc after the instruction, whatever its flow. A call is taken to have returned, and a return does nothing.
 */
enum x86_flow x86_execute(struct x86_machine *machine, struct x86_state *state, uint64_t *target);
/* Forgets what a call may change. */
void x86_clobber(const struct x86_machine *machine, struct x86_state *state);
struct x86_value x86_load(struct x86_machine *machine, const struct x86_state *state, struct x86_value address);
/* Where a value was loaded from, if it is a word of memory as that was at the start. */
struct x86_value x86_origin(const struct x86_machine *machine, struct x86_value value);

static inline struct x86_value x86_initial(unsigned number) {
    return (struct x86_value){SYMBOL_OF_REGISTER + number, 0};
}

/* The register that a value counts from, or NO_REGISTER. */
static inline uint8_t x86_base(struct x86_value value) {
    return value.symbol - SYMBOL_OF_REGISTER < X86_REGISTERS ? (uint8_t)(value.symbol - SYMBOL_OF_REGISTER)
                                                             : NO_REGISTER;
}

static inline bool x86_equal(struct x86_value first, struct x86_value second) {
    return first.symbol && first.symbol == second.symbol && first.offset == second.offset;
}

/* Offsets are kept so small that the difference of two fits. */
static inline struct x86_value x86_plus(struct x86_value value, int64_t more) {
    int64_t sum;
    if (!value.symbol || __builtin_add_overflow(value.offset, more, &sum) || sum <= -(1 << 29) || sum >= 1 << 29)
        return (struct x86_value){0};
    return (struct x86_value){value.symbol, (int32_t)sum};
}
