/* The state of a walk, and the steps from a frame to its caller's that take nothing but a compact rule. */
#pragma once

#include "record/unwind/expressions.h"

struct process;

/* What a step went by, if not by a table. */
enum doubt {
    DOUBT_NONE,
    DOUBT_CODE,
    DOUBT_FRAME_POINTER, /* of generated code, which may keep none */
};

struct walk {
    struct process *process;
    const struct arch *arch;
    struct stack_memory *stack;
    struct registers registers;
    bool exact;
    bool is_usual; /* take_usual_step may serve */
    enum doubt doubt;
    uint32_t switches;
    bool has_guessed; /* then its callers stand only if it comes to a root */
};

enum step step_by_rule(struct walk *walk, const struct unwind_rule *rule);
enum step step_by_frame_pointer(struct walk *walk);
enum step step_out_of_signal(struct walk *walk, const struct unwind_rule *rule);

/* For a rule's `span`. */
uint8_t usual_step_span(const struct unwind_rule *rule);

/* Nearly every step is by a table's rule that reads only a few of the host's own words, all in the window. */
static inline bool take_usual_step(struct walk *walk, const struct unwind_rule *rule) {
    struct registers *registers = &walk->registers;
    if (!rule->span || !walk->is_usual || !registers_know(registers, rule->cfa_register))
        return false;
    uint64_t *stack_pointer = &registers->values[walk->arch->stack_pointer];
    uint64_t frame = registers->values[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    uint64_t offset = frame - walk->stack->start;
    if (offset > walk->stack->size || offset < 8U * rule->span || frame <= *stack_pointer)
        return false;
    const uint8_t *cfa = walk->stack->bytes + offset;
    uint64_t pc;
    memcpy(&pc, cfa + rule->return_offset, sizeof pc);
    if (!pc)
        return false;
    uint32_t known = (registers->known & walk->arch->callee_saved) | 1U << walk->arch->stack_pointer;
    for (size_t at = 0, count = rule->saved_count; at < count; at++) {
        memcpy(&registers->values[rule->saved_registers[at]], cfa + rule->saved_offsets[at], sizeof pc);
        known |= 1U << rule->saved_registers[at];
    }
    registers->pc = pc & ~walk->arch->authentication_bits;
    registers->known = known;
    *stack_pointer = frame;
    walk->exact = false;
    walk->doubt = DOUBT_NONE;
    return true;
}
