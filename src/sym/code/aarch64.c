/* 64-bit ARM. */
#include "sym/code/isa.h"

#include <capstone/capstone.h>

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

static struct step direct(enum flow flow, struct code_bytes code, uint64_t words) {
    return (struct step){4, flow, AIM_DIRECT, code.address + 4 * words};
}

static struct step step_aarch64(struct code_bytes code) {
    uint32_t word = little_endian_word(code.bytes);
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        return direct(word >> 31 ? FLOW_CALL : FLOW_JUMP, code, signed_field(word, 0, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz, cbnz */
        return direct(FLOW_BRANCH, code, signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) /* tbz, tbnz */
        return direct(FLOW_BRANCH, code, signed_field(word, 5, 14));
    if ((word & 0xfe9f0000) == 0xd61f0000) { /* br, blr, ret, with or without pointer authentication */
        static const enum flow flows[] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_ONWARD};
        return (struct step){.size = 4, .flow = flows[word >> 21 & 3]};
    }
    return (struct step){.size = 4};
}

/* Scalar code too uses these of Advanced SIMD: to fill, copy and shuffle registers, to copy a sign and to count bits.
 */
static bool serves_scalars(uint32_t word) {
    bool wide = word >> 30 & 1;
    return (word & 0x9ff80400) == 0x0f000400 ||                                            /* movi and its kin */
           (word & 0x9fe08400) == 0x0e000400 ||                                            /* dup, ins, umov */
           ((word & 0xbfe0fc00) == 0x0ea01c00 && (word >> 16 & 31) == (word >> 5 & 31)) || /* mov */
           ((word & 0xbf20fc00) == 0x2e201c00 && (word >> 22 & 3)) ||                      /* bsl, bit, bif */
           (word & 0xbfe08400) == 0x2e000000 ||                                            /* ext */
           (!wide &&
            ((word & 0xbffffc00) == 0x0e205800 || (word & 0x9f3e0c00) == 0x0e300800)); /* cnt; addv and its kin */
}

static struct traits traits_aarch64(struct code_bytes code) {
    uint32_t word = little_endian_word(code.bytes);
    uint16_t bits = word >> 30 & 1 ? 128 : 64;
    bool on_stack = (word >> 5 & 31) == 31;
    struct traits traits = {.is_scalar_float = (word & 0x5e000000) == 0x1e000000,
                            .is_padding = word == 0xd503201f,
                            .traps = (word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0}; /* brk, udf */
    if ((word & 0x1e000000) == 0x04000000) {                                                /* SVE */
        traits.packed_bits = 128;
        traits.is_scalable = true;
    } else if ((word & 0x9e000000) == 0x0e000000) {
        traits.packed_bits = serves_scalars(word) ? 0 : bits;
    } else if ((word & 0xbf000000) == 0x0c000000) { /* ld1 to st4, of whole registers */
        traits.moved_bits = bits;
    } else if ((word & 0xfe800000) == 0x3c800000 || (word & 0xfe000000) == 0xac000000) { /* of one or two q registers */
        traits.moved_bits = on_stack ? 0 : 128;
    }
    return traits;
}

const struct isa isa_aarch64 = {
    .least_size = 4,
    .step = step_aarch64,
    .traits = traits_aarch64,
    .capstone_architecture = CS_ARCH_AARCH64,
    .capstone_mode = CS_MODE_LITTLE_ENDIAN,
};
