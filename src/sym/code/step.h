/* One machine instruction, in terms that hold for every architecture: its bytes, its size, and where it leads. */
#pragma once

#include "core/base/memory.h"

enum flow {
    FLOW_ONWARD,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH, /* a jump that may not be taken */
    FLOW_RETURN,
    FLOW_UNDECODED, /* bytes that are no instruction */
};

enum aim {
    AIM_UNKNOWN,
    AIM_DIRECT, /* it leads to `target` */
    AIM_SLOT,   /* it leads to the address that is stored at `target` */
};

struct step {
    uint32_t size;
    enum flow flow;
    enum aim aim;
    uint64_t target;
};

/* What an instruction tells of the loop that it is in. */
struct traits {
    uint16_t packed_bits; /* of arithmetic on several elements at once; or 0 */
    uint16_t moved_bits;  /* of a vector that it only loads or stores, other than on the stack or as a constant; or 0 */
    bool is_scalable;     /* `packed_bits` is only the least that a CPU may have */
    bool is_scalar_float, is_padding, traps;
};

/* The bytes from one instruction on. */
struct code_bytes {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
    bool thumb;
};

enum syntax {
    SYNTAX_ATT,
    SYNTAX_INTEL,
};
