#include "sym/code/references.h"

#include "sym/code/isa.h"

void code_find_references(enum architecture architecture, const struct code *code, address_array *references) {
    const struct isa *isa = isa_of(architecture);
    for (uint32_t offset = 0; isa && offset < code->size;) {
        struct step step = isa_step(isa, code, offset);
        bool outside = step.target - code->start >= code->size;
        if (step.aim == AIM_SLOT || (step.aim == AIM_DIRECT && outside))
            ARRAY_PUSH(*references, step.target);
        offset += step.size;
    }
}
