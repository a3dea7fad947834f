/* How to get from a frame to its caller's, at one address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum rule_kind {
    RULE_UNASKED, /* for caches of rules: cfi_rule never gives it */
    RULE_MISSING,
    RULE_PLAIN,
    RULE_OUTERMOST,
    RULE_COMPLEX,       /* it takes a DWARF expression, as signal frames and PLT stubs do */
    RULE_SIGNAL_RETURN, /* the kernel's signal frame has the registers, at `cfa_offset` from the stack pointer */
    RULE_DEAD_END,      /* it is between two stacks, or its rules are out of reach */
    RULE_PLANTED,       /* no frame: the return address that was put on a fiber's stack for its entry function */
};

/* What stands before a return address. */
enum call_kind {
    CALL_UNKNOWN,
    CALL_NONE,
    CALL_DIRECT,
    CALL_INDIRECT,
};

/* The CFA is the caller's stack pointer. Offsets count from it. */
struct unwind_rule {
    int32_t cfa_offset;
    uint8_t cfa_register;
    uint8_t kind;
    uint8_t return_register; /* NO_REGISTER if the return address is in memory; its own column if it is untouched */
    uint8_t saved_count;
    int32_t return_offset;
    uint8_t span; /* for caches of rules: in words, how far below the CFA a usual rule reads; 0 for any other */
    uint8_t saved_registers[11];
    int32_t saved_offsets[11];

    int32_t cfa_slot;
    uint32_t lost_registers;      /* callee-saved ones that are neither kept nor known to be saved */
    uint8_t call;                 /* a call_kind, for a return address in a file */
    bool loads_cfa : 1;           /* `cfa_offset` is added to the word at `cfa_slot` from the register */
    bool saves_by_register : 1;   /* then `saved_offsets` may count from the register, as in a realigned frame */
    bool may_be_stale : 1;        /* it is complex only while the frame pointer is in the frame, and then plain */
    bool is_signal_frame : 1;     /* its caller did not call it, but was interrupted */
    bool switches_stack : 1;      /* its caller may be on another */
    bool is_from_code : 1;        /* rather than from a table, so it stands only if it leads to a return address */
    bool is_generated : 1;        /* the code is a JIT's */
    bool keeps_frame_pointer : 1; /* that may serve where the rule is missing, or needs a register that is not known */
};
