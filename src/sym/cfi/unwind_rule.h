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
    RULE_SIGNAL_RETURN, /* the kernel's layout of a signal frame stands for rules */
    RULE_DEAD_END,      /* its caller is on a stack that was not copied, or its rules are out of reach */
};

/* The CFA is the caller's stack pointer. Offsets count from it. */
struct unwind_rule {
    int32_t cfa_offset;
    uint8_t cfa_register;
    uint8_t kind;
    uint8_t return_register; /* NO_REGISTER if the return address is in memory; its own column if it is untouched */
    uint8_t saved_count;
    int32_t return_offset;
    bool is_signal_frame;    /* its caller did not call it, but was interrupted */
    bool ends_at_null_frame; /* for RULE_MISSING: all of the binary keeps frame pointers, so a null one is a root */
    bool is_from_code;       /* rather than from a table; where it fails, the frame pointer may serve */
    uint8_t saved_registers[11];
    int32_t saved_offsets[11];
};
