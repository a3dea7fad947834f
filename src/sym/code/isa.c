#include "sym/code/isa.h"

const struct isa *isa_of(enum architecture architecture) {
    static const struct isa *const isas[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_X86_64] = &isa_x86_64,   [ARCHITECTURE_I386] = &isa_i386,
        [ARCHITECTURE_AARCH64] = &isa_aarch64, [ARCHITECTURE_ARM] = &isa_arm,
        [ARCHITECTURE_PPC64LE] = &isa_ppc64le, [ARCHITECTURE_PPC64BE] = &isa_ppc64be,
    };
    return architecture < ARCHITECTURE_COUNT ? isas[architecture] : NULL;
}

struct step isa_step(const struct isa *isa, const struct code *code, uint32_t offset) {
    uint32_t left = code->size - offset;
    struct step step = {.size = isa->least_size};
    if (left >= step.size)
        step = isa->step((struct code_bytes){code->bytes + offset, left, code->start + offset, code->thumb});
    return step.size <= left ? step : (struct step){.size = left, .flow = FLOW_UNDECODED};
}
