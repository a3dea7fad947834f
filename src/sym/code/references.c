#include "sym/code/references.h"

#include "sym/code/isa.h"

reference_array code_find_references(enum architecture architecture, const struct code *code) {
    const struct isa *isa = isa_of(architecture);
    reference_array references = {0};
    for (uint32_t offset = 0; isa && offset < code->size;) {
        struct step step = isa_step(isa, code, offset);
        struct code_bytes bytes = {code->bytes + offset, step.size, code->start + offset};
        uint64_t loaded = isa->loaded_slot ? isa->loaded_slot(bytes) : 0;
        bool outside = step.target - code->start >= code->size;
        if (loaded)
            ARRAY_PUSH(references, {loaded, true});
        else if (step.aim == AIM_SLOT || (step.aim == AIM_DIRECT && outside))
            ARRAY_PUSH(references, {step.target, step.aim == AIM_SLOT});
        offset += step.size;
    }
    return references;
}
