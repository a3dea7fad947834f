/* 64-bit ARM. */
#include "sym/code/isa.h"

#include <capstone/capstone.h>

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

static struct step direct(enum flow flow, struct machine_code code, uint64_t words) {
    return (struct step){4, flow, AIM_DIRECT, code.address + 4 * words};
}

static struct step step_aarch64(struct machine_code code) {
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

const struct isa isa_aarch64 = {
    .least_size = 4,
    .step = step_aarch64,
    .capstone_architecture = CS_ARCH_AARCH64,
    .capstone_mode = CS_MODE_LITTLE_ENDIAN,
};
