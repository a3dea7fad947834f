/* 64-bit PowerPC, in either byte order. */
#include "sym/code/isa.h"

#include <capstone/capstone.h>

enum {
    OPCODE_PREFIX = 1, /* Power10's eight-byte instructions */
    OPCODE_CONDITIONAL = 16,
    OPCODE_BRANCH = 18,
    OPCODE_TO_REGISTER = 19,
    TO_LINK_REGISTER = 16,
    TO_COUNT_REGISTER = 528,
    OPTIONS_ALWAYS = 0x14,
};

static struct step step_word(uint32_t word, uint64_t address) {
    uint32_t opcode = word >> 26;
    uint32_t extended = word >> 1 & 0x3ff;
    bool always = opcode == OPCODE_BRANCH || (word >> 21 & OPTIONS_ALWAYS) == OPTIONS_ALWAYS;
    enum flow flow = always ? FLOW_JUMP : FLOW_BRANCH;
    if (word & 1)
        flow = FLOW_CALL;
    if (opcode == OPCODE_BRANCH || opcode == OPCODE_CONDITIONAL) {
        uint64_t base = word & 2 ? 0 : address;
        return (struct step){4, flow, AIM_DIRECT, base + 4 * signed_field(word, 2, opcode == OPCODE_BRANCH ? 24 : 14)};
    }
    if (opcode == OPCODE_TO_REGISTER && extended == TO_LINK_REGISTER)
        return (struct step){.size = 4, .flow = flow == FLOW_JUMP ? FLOW_RETURN : flow};
    if (opcode == OPCODE_TO_REGISTER && extended == TO_COUNT_REGISTER)
        return (struct step){.size = 4, .flow = flow};
    return (struct step){.size = opcode == OPCODE_PREFIX ? 8 : 4};
}

static struct step step_little(struct code_bytes code) {
    return step_word(little_endian_word(code.bytes), code.address);
}

static struct step step_big(struct code_bytes code) {
    return step_word(__builtin_bswap32(little_endian_word(code.bytes)), code.address);
}

const struct isa isa_ppc64le = {
    .least_size = 4,
    .step = step_little,
    .capstone_architecture = CS_ARCH_PPC,
    .capstone_mode = CS_MODE_64,
};

const struct isa isa_ppc64be = {
    .least_size = 4,
    .step = step_big,
    .capstone_architecture = CS_ARCH_PPC,
    .capstone_mode = (unsigned)(CS_MODE_64 | CS_MODE_BIG_ENDIAN),
};
