#include "record/unwind/steps.h"

/* A frame record is the caller's frame pointer and then the return address. */
enum step step_by_frame_pointer(struct walk *walk) {
    const struct arch *arch = walk->arch;
    struct registers *registers = &walk->registers;
    uint64_t record = registers->values[arch->frame_pointer];
    if (!registers_know(registers, arch->frame_pointer) || record % arch->word_bytes ||
        record < registers->values[arch->stack_pointer] ||
        !stack_memory_read(walk->stack, record, &registers->values[arch->frame_pointer]) ||
        !stack_memory_read(walk->stack, record + arch->word_bytes, &registers->pc))
        return STEP_FAILED;
    registers->values[arch->stack_pointer] = record + 2 * arch->word_bytes;
    registers->known = 1U << arch->frame_pointer | (arch->frame_record_ends_frame ? 1U << arch->stack_pointer : 0);
    return STEP_MADE;
}

enum step step_by_rule(struct walk *walk, const struct unwind_rule *rule) {
    struct registers *registers = &walk->registers;
    if (!registers_know(registers, rule->cfa_register))
        return rule->keeps_frame_pointer ? step_by_frame_pointer(walk) : STEP_FAILED;
    uint64_t frame = registers->values[rule->cfa_register];
    if (rule->loads_cfa && !stack_memory_read(walk->stack, frame + (uint64_t)(int64_t)rule->cfa_slot, &frame))
        return STEP_FAILED;
    frame += (uint64_t)(int64_t)rule->cfa_offset;
    if (rule->return_register == NO_REGISTER) {
        if (!stack_memory_read(walk->stack, frame + (uint64_t)(int64_t)rule->return_offset, &registers->pc))
            return STEP_OUT_OF_COPY;
    } else if (registers_know(registers, rule->return_register)) {
        registers->pc = registers->values[rule->return_register];
    } else {
        return STEP_FAILED;
    }
    uint64_t base = rule->saves_by_register ? registers->values[rule->cfa_register] : frame;
    uint32_t known = registers->known & walk->arch->callee_saved & ~rule->lost_registers;
    for (size_t at = 0, count = rule->saved_count; at < count; at++) {
        uint8_t number = rule->saved_registers[at];
        uint64_t slot = base + (uint64_t)(int64_t)rule->saved_offsets[at];
        /* In an epilogue the rules still name the slots of registers that have been popped. Those lie below a copy, and
         * the register itself has the value. */
        if (stack_memory_read(walk->stack, slot, &registers->values[number]))
            known |= 1U << number;
        else if (slot >= registers->values[walk->arch->stack_pointer])
            known &= ~(1U << number);
    }
    registers->values[walk->arch->stack_pointer] = frame;
    registers->known = known | 1U << walk->arch->stack_pointer;
    return STEP_MADE;
}

enum step step_out_of_signal(struct walk *walk, const struct unwind_rule *rule) {
    const struct arch *arch = walk->arch;
    if (!registers_know(&walk->registers, arch->stack_pointer))
        return STEP_FAILED;
    uint64_t slot = walk->registers.values[arch->stack_pointer] + (uint64_t)rule->cfa_offset;
    walk->registers.known = 0;
    for (uint8_t at = 0; at < arch->signal_register_count; at++, slot += arch->word_bytes)
        if (arch->signal_registers[at] != NO_REGISTER &&
            stack_memory_read(walk->stack, slot, &walk->registers.values[arch->signal_registers[at]]))
            walk->registers.known |= 1U << arch->signal_registers[at];
    return stack_memory_read(walk->stack, slot, &walk->registers.pc) ? STEP_MADE : STEP_OUT_OF_COPY;
}

uint8_t usual_step_span(const struct unwind_rule *rule) {
    if (rule->kind != RULE_PLAIN || rule->return_register != NO_REGISTER || rule->is_from_code || rule->is_signal_frame)
        return 0;
    int32_t lowest = rule->return_offset;
    int32_t highest = rule->return_offset;
    for (size_t at = 0; at < rule->saved_count; at++) {
        lowest = LESSER(lowest, rule->saved_offsets[at]);
        highest = GREATER(highest, rule->saved_offsets[at]);
    }
    return highest <= -8 && lowest >= -8 * UINT8_MAX ? (uint8_t)((7 - lowest) / 8) : 0;
}
