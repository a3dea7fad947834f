#include "sym/code/processor.h"

const struct processor *processor_of(enum architecture architecture) {
    static const struct processor *const processors[ARCHITECTURE_COUNT] = {
        [ARCHITECTURE_X86_64] = &processor_x86_64,   [ARCHITECTURE_I386] = &processor_i386,
        [ARCHITECTURE_AARCH64] = &processor_aarch64, [ARCHITECTURE_ARM] = &processor_arm,
        [ARCHITECTURE_PPC64LE] = &processor_ppc64le, [ARCHITECTURE_PPC64BE] = &processor_ppc64be,
    };
    return architecture < ARCHITECTURE_COUNT ? processors[architecture] : NULL;
}

struct step processor_step(const struct processor *processor, const struct code *code, uint32_t offset) {
    uint32_t left = code->size - offset;
    struct step step = {.size = processor->least_size};
    if (left >= step.size)
        step = processor->step((struct machine_code){code->bytes + offset, left, code->start + offset, code->thumb});
    return step.size <= left ? step : (struct step){.size = left, .flow = FLOW_UNDECODED};
}
