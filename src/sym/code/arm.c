/* 32-bit ARM, and its Thumb instructions. */
#include "sym/code/isa.h"

#include <capstone/capstone.h>

enum {
    CONDITION_ALWAYS = 0xe,
    CONDITION_NONE = 0xf,
    LINK_REGISTER = 14,
};

static struct step direct(uint32_t size, enum flow flow, uint64_t target) {
    return (struct step){size, flow, AIM_DIRECT, target & UINT32_MAX};
}

static struct step step_word(uint32_t word, uint64_t address) {
    uint32_t condition = word >> 28;
    bool always = condition == CONDITION_ALWAYS;
    if ((word & 0x0e000000) == 0x0a000000) {
        uint64_t target = address + 8 + 4 * signed_field(word, 0, 24);
        uint64_t link = word >> 24 & 1;
        if (condition == CONDITION_NONE) /* blx, whose link bit picks the halfword */
            return direct(4, FLOW_CALL, target + 2 * link);
        if (link)
            return direct(4, FLOW_CALL, target);
        return direct(4, always ? FLOW_JUMP : FLOW_BRANCH, target);
    }
    if ((word & 0x0ffffff0) == 0x012fff30) /* blx to a register */
        return (struct step){.size = 4, .flow = FLOW_CALL};
    if (always && ((word & 0x0fffffff) == 0x012fff1e || (word & 0x0fff8000) == 0x08bd8000)) /* bx lr, pop {pc} */
        return (struct step){.size = 4, .flow = FLOW_RETURN};
    return (struct step){.size = 4};
}

static struct step step_narrow_thumb(uint32_t half, uint64_t pc) {
    if ((half & 0xf000) == 0xd000 && (half >> 8 & 0xf) < CONDITION_ALWAYS)
        return direct(2, FLOW_BRANCH, pc + 2 * signed_field(half, 0, 8));
    if ((half & 0xf800) == 0xe000)
        return direct(2, FLOW_JUMP, pc + 2 * signed_field(half, 0, 11));
    if ((half & 0xf500) == 0xb100) /* cbz, cbnz */
        return direct(2, FLOW_BRANCH, pc + ((half >> 9 & 1) << 6 | (half >> 3 & 0x1f) << 1));
    if ((half & 0xff80) == 0x4780) /* blx to a register */
        return (struct step){.size = 2, .flow = FLOW_CALL};
    if (half == (0x4700 | LINK_REGISTER << 3) || (half & 0xff00) == 0xbd00) /* bx lr, pop {pc} */
        return (struct step){.size = 2, .flow = FLOW_RETURN};
    return (struct step){.size = 2};
}

static struct step step_wide_thumb(uint32_t first, uint32_t second, uint64_t pc) {
    if ((first & 0xf800) != 0xf000 || !(second & 0x8000))
        return (struct step){.size = 4};
    uint32_t sign = first >> 10 & 1;
    uint32_t j1 = second >> 13 & 1;
    uint32_t j2 = second >> 11 & 1;
    bool links = second & 0x4000;
    bool stays_thumb = second & 0x1000;
    if (!links && !stays_thumb) {
        uint32_t field = sign << 19 | j2 << 18 | j1 << 17 | (first & 0x3f) << 11 | (second & 0x7ff);
        if ((first >> 6 & 0xf) >= CONDITION_ALWAYS)
            return (struct step){.size = 4};
        return direct(4, FLOW_BRANCH, pc + 2 * signed_field(field, 0, 20));
    }
    uint32_t field =
        sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 | (first & 0x3ff) << 11 | (second & 0x7ff);
    uint64_t base = stays_thumb ? pc : pc & ~(uint64_t)3;
    return direct(4, links ? FLOW_CALL : FLOW_JUMP, base + 2 * signed_field(field, 0, 24));
}

static struct step step_arm(struct code_bytes code) {
    uint32_t first = code.bytes[0] | (uint32_t)code.bytes[1] << 8;
    if (code.thumb && first < 0xe800)
        return step_narrow_thumb(first, code.address + 4);
    if (code.size < 4)
        return (struct step){.size = 4};
    uint32_t word = little_endian_word(code.bytes);
    return code.thumb ? step_wide_thumb(first, word >> 16, code.address + 4) : step_word(word, code.address);
}

const struct isa isa_arm = {
    .least_size = 2,
    .step = step_arm,
    .capstone_architecture = CS_ARCH_ARM,
    .capstone_mode = CS_MODE_ARM,
    .capstone_thumb_mode = CS_MODE_THUMB,
};
