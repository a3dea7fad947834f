#include "sym/arch/x86_machine.h"

static const struct x86_value unknown;

struct execution {
    struct x86_machine *machine;
    struct x86_state *state;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

void x86_machine_init(struct x86_machine *machine, const struct arch *arch, const struct machine_code *code) {
    *machine = (struct x86_machine){arch, code};
    if (arch->word_bytes == 8)
        ZydisDecoderInit(&machine->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&machine->decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
}

void x86_machine_free(struct x86_machine *machine) {
    ARRAY_FREE(machine->origins);
}

struct x86_state x86_state_at(uint64_t pc) {
    struct x86_state state = {pc};
    for (unsigned number = 0; number < X86_REGISTERS; number++)
        state.registers[number] = x86_initial(number);
    return state;
}

static struct x86_value make_symbol(struct x86_machine *machine, struct x86_value origin) {
    return (struct x86_value){SYMBOL_MADE + ARRAY_PUSH(machine->origins, origin), 0};
}

struct x86_value x86_origin(const struct x86_machine *machine, struct x86_value value) {
    return value.symbol >= SYMBOL_MADE && !value.offset ? machine->origins.items[value.symbol - SYMBOL_MADE] : unknown;
}

/* The count of stores if there is none. */
static size_t find_store(const struct x86_state *state, struct x86_value address) {
    size_t at = 0;
    while (at < state->store_count && !x86_equal(state->stores[at].address, address))
        at++;
    return at;
}

struct x86_value x86_load(struct x86_machine *machine, const struct x86_state *state, struct x86_value address) {
    size_t at = find_store(state, address);
    if (at < state->store_count)
        return state->stores[at].value;
    return address.symbol ? make_symbol(machine, address) : unknown;
}

/* A prologue's stores come first, so there is room for them. */
static void store(struct x86_state *state, struct x86_value address, struct x86_value value, bool is_wanted) {
    size_t at = find_store(state, address);
    state->store_count += at == state->store_count && at < X86_MOST_STORES && address.symbol && is_wanted;
    if (at < state->store_count)
        state->stores[at] = (struct x86_store){address, value};
}

/* The DWARF number of the general register that `name` is or is part of, or NO_REGISTER. */
static uint8_t number_of(const struct execution *run, ZydisRegister name) {
    static const uint8_t wide_numbers[X86_REGISTERS] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    uint8_t encoding = (uint8_t)(whole - ZYDIS_REGISTER_RAX);
    return run->machine->arch->word_bytes == 8 ? wide_numbers[encoding] : encoding;
}

static bool is_word(const struct execution *run, const ZydisDecodedOperand *operand) {
    return operand->size == 8 * run->machine->arch->word_bytes;
}

static struct x86_value address_of(const struct execution *run, const ZydisDecodedOperand *operand) {
    uint8_t base = number_of(run, operand->mem.base);
    if (base == NO_REGISTER || operand->mem.index != ZYDIS_REGISTER_NONE || operand->mem.segment == ZYDIS_REGISTER_FS ||
        operand->mem.segment == ZYDIS_REGISTER_GS)
        return unknown;
    return x86_plus(run->state->registers[base], operand->mem.disp.value);
}

static struct x86_value read_operand(struct execution *run, const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return operand->imm.value.u ? unknown : (struct x86_value){SYMBOL_ZERO, 0};
    if (!is_word(run, operand))
        return unknown;
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return x86_load(run->machine, run->state, address_of(run, operand));
    uint8_t number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(run, operand->reg.value) : NO_REGISTER;
    return number == NO_REGISTER ? unknown : run->state->registers[number];
}

/* The stack pointer always has a symbol, so that what is stored by it can be found again. */
static void set_register(struct execution *run, uint8_t number, struct x86_value value) {
    if (number == run->machine->arch->stack_pointer && value.symbol <= SYMBOL_ZERO)
        value = make_symbol(run->machine, unknown);
    if (number != NO_REGISTER)
        run->state->registers[number] = value;
}

static void write_operand(struct execution *run, const ZydisDecodedOperand *operand, struct x86_value value) {
    if (!is_word(run, operand) && !(value.symbol == SYMBOL_ZERO && operand->size == 32))
        value = unknown;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        set_register(run, number_of(run, operand->reg.value), value);
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        store(run->state, address_of(run, operand), value, x86_base(value) != NO_REGISTER);
}

static void move_stack_pointer(struct execution *run, int64_t bytes) {
    uint8_t number = run->machine->arch->stack_pointer;
    set_register(run, number, x86_plus(run->state->registers[number], bytes));
}

static void push(struct execution *run, struct x86_value value) {
    move_stack_pointer(run, -run->machine->arch->word_bytes);
    store(run->state, run->state->registers[run->machine->arch->stack_pointer], value, true);
}

static struct x86_value pop(struct execution *run) {
    struct x86_state *state = run->state;
    struct x86_value top = state->registers[run->machine->arch->stack_pointer];
    struct x86_value value = x86_load(run->machine, state, top);
    size_t at = find_store(state, top);
    if (at < state->store_count)
        memmove(state->stores + at, state->stores + at + 1, (--state->store_count - at) * sizeof *state->stores);
    move_stack_pointer(run, run->machine->arch->word_bytes);
    return value;
}

/* A loop of stack probes ends when the stack pointer has come down to another register. */
static void end_probes(struct execution *run) {
    const ZydisDecodedOperand *operands = run->operands;
    uint8_t stack_pointer = run->machine->arch->stack_pointer;
    uint8_t jump = reader_u8((struct reader[]){machine_code_at(run->machine->code, run->state->pc)});
    if (jump != 0x75 /* jne */ || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return;
    for (int side = 0; side < 2; side++)
        if (number_of(run, operands[side].reg.value) == stack_pointer)
            set_register(run, stack_pointer, read_operand(run, &operands[!side]));
}

static void compute(struct execution *run) {
    const struct arch *arch = run->machine->arch;
    const ZydisDecodedOperand *first = &run->operands[0];
    const ZydisDecodedOperand *second = &run->operands[1];
    ZydisMnemonic mnemonic = run->instruction.mnemonic;
    bool is_to_register = run->instruction.operand_count >= 2 && first->type == ZYDIS_OPERAND_TYPE_REGISTER;
    if (mnemonic == ZYDIS_MNEMONIC_MOV) {
        write_operand(run, first, read_operand(run, second));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
        write_operand(run, first, address_of(run, second));
    } else if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        push(run, read_operand(run, first));
    } else if (mnemonic == ZYDIS_MNEMONIC_POP) {
        write_operand(run, first, pop(run));
    } else if (run->instruction.meta.category == ZYDIS_CATEGORY_PUSH) {
        push(run, unknown);
    } else if (run->instruction.meta.category == ZYDIS_CATEGORY_POP) {
        pop(run);
    } else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        set_register(run, arch->stack_pointer, run->state->registers[arch->frame_pointer]);
        set_register(run, arch->frame_pointer, pop(run));
    } else if (mnemonic == ZYDIS_MNEMONIC_CMP) {
        end_probes(run);
    } else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) && is_to_register &&
               second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        int64_t amount = second->imm.value.s;
        write_operand(run, first,
                      x86_plus(read_operand(run, first), mnemonic == ZYDIS_MNEMONIC_ADD ? amount : -amount));
    } else if (mnemonic == ZYDIS_MNEMONIC_XOR && is_to_register && second->type == ZYDIS_OPERAND_TYPE_REGISTER &&
               first->reg.value == second->reg.value) {
        write_operand(run, first, (struct x86_value){SYMBOL_ZERO, 0});
    } else {
        for (const ZydisDecodedOperand *operand = first; operand < first + run->instruction.operand_count; operand++)
            if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
                write_operand(run, operand, unknown);
    }
}

void x86_clobber(const struct x86_machine *machine, struct x86_state *state) {
    for (unsigned number = 0; number < X86_REGISTERS; number++)
        if (number != machine->arch->stack_pointer && !(machine->arch->callee_saved >> number & 1))
            state->registers[number] = unknown;
}

static enum x86_flow call(struct execution *run, uint64_t target) {
    const struct arch *arch = run->machine->arch;
    if (target == run->state->pc && arch->word_bytes == 4) { /* how 32-bit code finds its own address */
        push(run, unknown);
        return FLOW_NEXT;
    }
    x86_clobber(run->machine, run->state);
    return FLOW_CALL;
}

enum x86_flow x86_execute(struct x86_machine *machine, struct x86_state *state, uint64_t *target) {
    struct execution run;
    run.machine = machine;
    run.state = state;
    struct reader bytes = machine_code_at(machine->code, state->pc);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&machine->decoder, bytes.bytes, bytes.size, &run.instruction, run.operands)))
        return FLOW_TRAP;
    state->pc += run.instruction.length;
    *target = run.instruction.raw.imm[0].is_relative ? state->pc + run.instruction.raw.imm[0].value.u : 0;
    switch (run.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_CALL:
        return call(&run, *target);
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_JMP:
        if (*target)
            return FLOW_JUMP;
        return run.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY && run.operands[0].mem.base == ZYDIS_REGISTER_RIP
                   ? FLOW_IMPORT
                   : FLOW_INDIRECT;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_SYSENTER: /* Zydis says what these do to the stack pointer on the way into the kernel */
        return FLOW_NEXT;
    default:
        compute(&run);
        return *target ? FLOW_BRANCH : FLOW_NEXT;
    }
}
