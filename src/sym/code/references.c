#include "sym/code/references.h"

#include "sym/code/register_calls.h"

reference_array code_find_references(enum architecture architecture, const struct code *code) {
    const struct isa *isa = isa_of(architecture);
    reference_array references = {0};
    bool loads_slot = false;
    bool calls_register = false;
    for (uint32_t offset = 0; isa && offset < code->size;) {
        struct step step = isa_step(isa, code, offset);
        bool outside = step.target - code->start >= code->size;
        if (outside && (step.aim == AIM_SLOT || step.aim == AIM_DIRECT))
            ARRAY_PUSH(references, {step.target, step.aim == AIM_SLOT ? step.target : 0});
        calls_register |= step.aim == AIM_REGISTER;
        loads_slot |= isa->may_load_slot && isa->may_load_slot((struct machine_code){code->bytes + offset, step.size});
        offset += step.size;
    }
    if (!loads_slot || !calls_register)
        return references;
    register_calls calls = register_calls_find(isa, code);
    ARRAY_EACH (call, calls)
        ARRAY_PUSH(references, {call->address, call->slot});
    ARRAY_FREE(calls);
    return references;
}
