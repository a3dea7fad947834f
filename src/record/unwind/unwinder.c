#include "record/unwind/unwinder.h"

#include "core/limits.h"
#include "record/unwind/expressions.h"
#include "record/unwind/libunwind_step.h"

enum {
    LONGEST_SLIDE_BYTES = 2048,
    MOST_STACK_SWITCHES = 16,
};

struct walk {
    struct process *process;
    const struct arch *arch;
    struct stack_memory *stack;
    struct registers registers;
    bool exact;
    uint32_t switches;
    bool has_guessed; /* then its callers stand only if it comes to a root */
};

void unwinder_init(struct unwinder *unwinder, struct tracker *tracker) {
    *unwinder = (struct unwinder){.tracker = tracker, .libunwind = libunwind_stepper_create()};
}

void unwinder_free(struct unwinder *unwinder) {
    ARRAY_EACH (table, unwinder->tables)
        cfi_free(*table);
    ARRAY_FREE(unwinder->tables);
    ARRAY_FREE(unwinder->rules);
    ARRAY_FREE(unwinder->frames);
    libunwind_stepper_free(unwinder->libunwind);
}

void unwinder_close_module(struct unwinder *unwinder, uint32_t module) {
    if (module >= unwinder->tables.count)
        return;
    cfi_free(unwinder->tables.items[module]);
    unwinder->tables.items[module] = NULL;
}

bool registers_from_perf(const struct arch *arch, uint64_t mask, struct reader values, struct registers *registers) {
    registers->known = 0;
    for (uint64_t left = mask; left; left &= left - 1) {
        int number = __builtin_ctzll(left);
        uint64_t value = reader_u64(&values);
        if (number == arch->perf_pc) {
            registers->pc = value;
        } else if (number < arch->perf_register_count && arch->register_of_perf[number] != NO_REGISTER) {
            registers->values[arch->register_of_perf[number]] = value;
            registers->known |= 1U << arch->register_of_perf[number];
        }
    }
    return !values.failed && arch->perf_registers && (mask >> arch->perf_pc & 1);
}

static struct cfi *table_of(struct unwinder *unwinder, uint32_t module) {
    const struct tracker *tracker = unwinder->tracker;
    ARRAY_RESIZE(unwinder->tables, tracker->trace->modules.count, 0);
    struct binary binary = unwinder->tables.items[module] ? (struct binary){0} : tracker_binary(tracker, module);
    if (binary.image)
        unwinder->tables.items[module] =
            cfi_open(binary, tracker->trace->modules.items[module].path, binaries_search_paths(tracker->binaries));
    return unwinder->tables.items[module];
}

const struct unwind_rule *unwinder_rule(struct unwinder *unwinder, uint32_t address) {
    if (address >= unwinder->rules.count)
        ARRAY_RESIZE(unwinder->rules, (size_t)address + 1, 0);
    struct unwind_rule *rule = &unwinder->rules.items[address];
    if (rule->kind == RULE_UNASKED) {
        const struct address *row = &unwinder->tracker->trace->addresses.items[address];
        struct cfi *table = table_of(unwinder, row->module);
        *rule = table ? cfi_rule(table, row) : (struct unwind_rule){.kind = RULE_MISSING};
        if (rule->kind == RULE_DEAD_END && !cfi_is_intact(table))
            trace_notice(unwinder->tracker->trace,
                         "%s was overwritten while tuiprof was reading it, so later stacks may be truncated there.",
                         unwinder->tracker->trace->modules.items[row->module].path);
    }
    return rule;
}

const struct fde *unwinder_fde(struct unwinder *unwinder, uint32_t address) {
    const struct address *row = &unwinder->tracker->trace->addresses.items[address];
    struct cfi *table = table_of(unwinder, row->module);
    return table ? cfi_fde(table, address_lookup_value(row)) : NULL;
}

bool unwinder_is_same_function(struct unwinder *unwinder, uint32_t first, uint32_t second) {
    const struct fde *function = unwinder_fde(unwinder, first);
    return function && function == unwinder_fde(unwinder, second);
}

/* A frame record is the caller's frame pointer and then the return address. */
static enum step step_by_frame_pointer(struct walk *walk, const struct unwind_rule *rule) {
    const struct arch *arch = walk->arch;
    struct registers *registers = &walk->registers;
    uint64_t record = registers->values[arch->frame_pointer];
    if (!record && rule->ends_at_null_frame && registers_know(registers, arch->frame_pointer))
        return STEP_AT_END;
    if (!registers_know(registers, arch->frame_pointer) || record % 8 ||
        record < registers->values[arch->stack_pointer] ||
        !stack_memory_read(walk->stack, record, &registers->values[arch->frame_pointer]) ||
        !stack_memory_read(walk->stack, record + 8, &registers->pc) || !registers->pc)
        return STEP_FAILED;
    registers->values[arch->stack_pointer] = record + 16;
    registers->known = 1U << arch->frame_pointer | (arch->frame_record_ends_frame ? 1U << arch->stack_pointer : 0);
    return STEP_MADE;
}

static enum step step_by_rule(struct walk *walk, const struct unwind_rule *rule) {
    struct registers *registers = &walk->registers;
    if (!registers_know(registers, rule->cfa_register))
        return rule->is_from_code ? step_by_frame_pointer(walk, rule) : STEP_FAILED;
    uint64_t frame = registers->values[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    if (rule->return_register == NO_REGISTER) {
        if (!stack_memory_read(walk->stack, frame + (uint64_t)(int64_t)rule->return_offset, &registers->pc))
            return STEP_OUT_OF_COPY;
    } else if (registers_know(registers, rule->return_register)) {
        registers->pc = registers->values[rule->return_register];
    } else {
        return STEP_FAILED;
    }
    uint32_t known = registers->known & walk->arch->callee_saved;
    for (size_t at = 0, count = rule->saved_count; at < count; at++) {
        uint8_t number = rule->saved_registers[at];
        uint64_t slot = frame + (uint64_t)(int64_t)rule->saved_offsets[at];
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

static enum step step_out_of_signal(struct walk *walk) {
    const struct arch *arch = walk->arch;
    if (!registers_know(&walk->registers, arch->stack_pointer))
        return STEP_FAILED;
    uint64_t slot = walk->registers.values[arch->stack_pointer] + arch->signal_register_offset;
    walk->registers.known = 0;
    for (uint8_t at = 0; at < arch->signal_register_count; at++, slot += 8)
        if (stack_memory_read(walk->stack, slot, &walk->registers.values[arch->signal_registers[at]]))
            walk->registers.known |= 1U << arch->signal_registers[at];
    return stack_memory_read(walk->stack, slot, &walk->registers.pc) ? STEP_MADE : STEP_OUT_OF_COPY;
}

static enum step step_by_libunwind(struct unwinder *unwinder, struct walk *walk, struct address row) {
    struct libunwind_frame frame = {
        .image = tracker_binary(unwinder->tracker, row.module).image,
        .fde = cfi_fde(table_of(unwinder, row.module), address_lookup_value(&row)),
        .bias = walk->registers.pc - row.value,
        .exact = row.exact,
    };
    return libunwind_step(unwinder->libunwind, &frame, walk->stack, &walk->registers) ? STEP_MADE : STEP_FAILED;
}

/* OpenSSL's hashes slide the stack pointer down, and keep the one that they were entered with just below it, where no
 * copy reaches. They have it further up too: the nearest word that points up the stack at a return address. */
static bool find_entry_stack_pointer(const struct walk *walk, uint64_t *found) {
    uint64_t return_address;
    uint64_t start = walk->registers.values[walk->arch->stack_pointer];
    for (uint64_t slot = start; slot - start < LONGEST_SLIDE_BYTES; slot += 8)
        if (stack_memory_read(walk->stack, slot, found) && *found > slot && *found % 16 == 8 &&
            stack_memory_read(walk->stack, *found, &return_address) && tracker_is_mapped(walk->process, return_address))
            return true;
    return false;
}

static enum step step_by_full_rules(struct unwinder *unwinder, struct walk *walk, struct address row) {
    OWNED Dwarf_Frame *rules = cfi_frame(table_of(unwinder, row.module), address_lookup_value(&row));
    enum step outcome =
        rules ? step_by_expressions(rules, walk->arch, walk->stack, NULL, &walk->registers) : STEP_FAILED;
    uint64_t guess;
    if (outcome == STEP_BELOW_COPY && row.exact && find_entry_stack_pointer(walk, &guess)) {
        walk->has_guessed = true;
        return step_by_expressions(rules, walk->arch, walk->stack, &guess, &walk->registers);
    }
    return outcome;
}

static enum step step_by_complex_rule(struct unwinder *unwinder, struct walk *walk, struct address row) {
    const struct cfi *table = table_of(unwinder, row.module);
    if (!table || !cfi_is_intact(table))
        return STEP_FAILED;
    enum step outcome =
        step_by_libunwind(unwinder, walk, row) == STEP_MADE ? STEP_MADE : step_by_full_rules(unwinder, walk, row);
    return cfi_is_intact(table) ? outcome : STEP_FAILED;
}

static enum step step(struct unwinder *unwinder, struct walk *walk, uint32_t address) {
    bool is_cached = address < unwinder->rules.count && unwinder->rules.items[address].kind != RULE_UNASKED;
    const struct unwind_rule *rule = is_cached ? &unwinder->rules.items[address] : unwinder_rule(unwinder, address);
    walk->exact = rule->is_signal_frame;
    if (rule->kind == RULE_PLAIN && !unwinder->always_libunwind)
        return step_by_rule(walk, rule);
    struct address row = unwinder->tracker->trace->addresses.items[address];
    switch (rule->kind) {
    case RULE_OUTERMOST:
        return STEP_AT_END;
    case RULE_DEAD_END:
        return STEP_FAILED;
    case RULE_MISSING:
        /* Without the binary we cannot tell whether it keeps frame pointers, and a guess might skip callers. */
        return unwinder->tracker->trace->modules.items[row.module].file_offsets ? STEP_FAILED
                                                                                : step_by_frame_pointer(walk, rule);
    default:
        if (unwinder->always_libunwind)
            return step_by_libunwind(unwinder, walk, row);
        return rule->kind == RULE_SIGNAL_RETURN ? step_out_of_signal(walk) : step_by_complex_rule(unwinder, walk, row);
    }
}

/* A caller's frame lies above its callee's, so a walk cannot loop. The exceptions are an interrupted function, which
 * may have no frame yet, and the few signals that move to another stack. */
static bool has_advanced(struct walk *walk, uint64_t before, bool was_exact) {
    uint64_t now = walk->registers.values[walk->arch->stack_pointer];
    if (now > before)
        return true;
    return walk->exact ? ++walk->switches <= MOST_STACK_SWITCHES : was_exact && now == before;
}

enum unwind_end unwinder_walk(struct unwinder *unwinder, struct process *process, const struct arch *arch,
                              const struct registers *registers, struct stack_memory *stack, index_array *addresses) {
    struct walk walk = {process, arch, stack, *registers, true};
    size_t first = addresses->count;
    size_t sure = 0;
    unwinder->frames.count = 0;
    enum step outcome = STEP_MADE;
    while (outcome == STEP_MADE && addresses->count < LIMIT_STACK_DEPTH - 1) {
        bool exact = walk.exact;
        struct unwound_frame frame = {tracker_address(unwinder->tracker, process, walk.registers.pc, exact),
                                      walk.registers.values[arch->stack_pointer]};
        if (tracker_is_unmapped(unwinder->tracker, frame.address) && unwinder->frames.count) {
            outcome = STEP_FAILED; /* not a caller, only a word that was taken for one */
            break;
        }
        ARRAY_PUSH(unwinder->frames, frame);
        ARRAY_PUSH(*addresses, frame.address);
        sure += !walk.has_guessed;
        outcome = step(unwinder, &walk, frame.address);
        walk.registers.pc &= ~arch->authentication_bits;
        if (outcome == STEP_MADE && !has_advanced(&walk, frame.stack_pointer, exact))
            outcome = STEP_FAILED;
        if (outcome == STEP_MADE && !walk.registers.pc)
            outcome = STEP_AT_END;
    }
    if (outcome == STEP_AT_END)
        return UNWIND_COMPLETE;
    unwinder->frames.count = sure;
    addresses->count = first + sure;
    ARRAY_PUSH(*addresses, ADDRESS_TRUNCATED);
    if (outcome == STEP_MADE)
        return UNWIND_TOO_DEEP;
    return outcome == STEP_OUT_OF_COPY ? UNWIND_OUT_OF_COPY : UNWIND_NO_RULES;
}

uint32_t unwinder_last_module(const struct unwinder *unwinder) {
    return unwinder->tracker->trace->addresses.items[ARRAY_LAST(unwinder->frames).address].module;
}
