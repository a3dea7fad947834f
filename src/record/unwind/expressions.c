#include "record/unwind/expressions.h"

#include <dwarf.h>

enum {
    MOST_OPERANDS = 16,
    RED_ZONE_BYTES = 128,
};

struct machine {
    const struct arch *arch;
    struct stack_memory *stack;
    const struct registers *registers;
    const uint64_t *below;
    uint64_t cfa;

    enum step outcome;
    uint64_t operands[MOST_OPERANDS];
    size_t count;
};

static uint64_t fail(struct machine *machine, enum step outcome) {
    if (machine->outcome == STEP_MADE)
        machine->outcome = outcome;
    return 0;
}

static void push(struct machine *machine, uint64_t value) {
    if (machine->count < MOST_OPERANDS)
        machine->operands[machine->count++] = value;
    else
        fail(machine, STEP_FAILED);
}

static uint64_t pop(struct machine *machine) {
    return machine->count ? machine->operands[--machine->count] : fail(machine, STEP_FAILED);
}

static uint64_t register_value(struct machine *machine, uint64_t number) {
    if (number == machine->arch->pc_register)
        return machine->registers->pc;
    return registers_know(machine->registers, number) ? machine->registers->values[number] : fail(machine, STEP_FAILED);
}

static uint64_t stack_pointer(const struct machine *machine) {
    return machine->registers->values[machine->arch->stack_pointer];
}

static uint64_t load(struct machine *machine, uint64_t address) {
    uint64_t word;
    if (stack_memory_read(machine->stack, address, &word))
        return word;
    if (stack_pointer(machine) - address - 1 >= RED_ZONE_BYTES)
        return fail(machine, STEP_OUT_OF_COPY);
    return machine->below ? *machine->below : fail(machine, STEP_BELOW_COPY);
}

static uint64_t combine(struct machine *machine, uint8_t atom) {
    uint64_t right = pop(machine);
    uint64_t left = pop(machine);
    switch (atom) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(machine, STEP_FAILED);
    }
}

static void operate(struct machine *machine, const Dwarf_Op *operation) {
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        push(machine, atom - DW_OP_lit0);
    else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        push(machine, operation->number);
    else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        push(machine, register_value(machine, atom - DW_OP_breg0) + operation->number);
    else if (atom == DW_OP_bregx)
        push(machine, register_value(machine, operation->number) + operation->number2);
    else if (atom == DW_OP_regx)
        push(machine, register_value(machine, operation->number));
    else if (atom == DW_OP_call_frame_cfa)
        push(machine, machine->cfa);
    else if (atom == DW_OP_plus_uconst)
        push(machine, pop(machine) + operation->number);
    else if (atom == DW_OP_deref)
        push(machine, load(machine, pop(machine)));
    else if (atom == DW_OP_drop)
        pop(machine);
    else if (atom != DW_OP_stack_value && atom != DW_OP_nop)
        push(machine, combine(machine, atom));
}

static uint64_t evaluate(struct machine *machine, const Dwarf_Op *operations, size_t count) {
    machine->count = 0;
    for (size_t at = 0; at < count; at++)
        operate(machine, &operations[at]);
    return pop(machine);
}

/* A register without a rule keeps its value, though libdw calls some of those undefined. */
static enum step recover(struct machine *machine, Dwarf_Frame *frame, int number, uint64_t *value) {
    Dwarf_Op space[3];
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, space, &operations, &count) != 0)
        return STEP_FAILED;
    machine->outcome = STEP_MADE;
    *value = count ? evaluate(machine, operations, count) : register_value(machine, (uint64_t)number);
    if (!count || operations[count - 1].atom == DW_OP_stack_value || operations[count - 1].atom == DW_OP_regx)
        return machine->outcome;
    bool is_popped = *value < stack_pointer(machine) && (uint64_t)number != machine->arch->pc_register;
    *value = is_popped ? register_value(machine, (uint64_t)number) : load(machine, *value);
    return machine->outcome;
}

enum step step_by_expressions(Dwarf_Frame *frame, const struct arch *arch, struct stack_memory *stack,
                              const uint64_t *below, struct registers *registers) {
    struct machine machine = {arch, stack, registers, below, .outcome = STEP_MADE};
    bool is_signal_frame;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    Dwarf_Op *operations;
    size_t count;
    if (return_column < 0 || dwarf_frame_cfa(frame, &operations, &count) != 0)
        return STEP_FAILED;
    machine.cfa = evaluate(&machine, operations, count);
    machine.below = NULL;
    struct registers caller = {0};
    enum step outcome =
        machine.outcome == STEP_MADE ? recover(&machine, frame, return_column, &caller.pc) : machine.outcome;
    if (outcome != STEP_MADE)
        return outcome;
    for (uint8_t at = 0; at < arch->perf_register_count; at++) {
        uint8_t number = arch->register_of_perf[at];
        bool is_kept = number != NO_REGISTER &&
                       (is_signal_frame || number == arch->stack_pointer || (arch->callee_saved >> number & 1));
        if (is_kept && recover(&machine, frame, number, &caller.values[number]) == STEP_MADE)
            caller.known |= 1U << number;
    }
    /* Unless a rule says otherwise, as in longjmp, the CFA is the caller's stack pointer. */
    if (caller.values[arch->stack_pointer] == registers->values[arch->stack_pointer] ||
        !registers_know(&caller, arch->stack_pointer))
        caller.values[arch->stack_pointer] = machine.cfa;
    caller.known |= 1U << arch->stack_pointer;
    *registers = caller;
    return STEP_MADE;
}
