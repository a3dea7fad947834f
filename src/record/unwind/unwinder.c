#include "record/unwind/unwinder.h"

#include "core/limits.h"
#include "record/unwind/generated.h"
#include "record/unwind/libunwind_step.h"
#include "record/unwind/steps.h"

enum {
    LONGEST_SLIDE_BYTES = 2048,
    MOST_STACK_SWITCHES = 16,
    LARGEST_SIGNAL_FRAME_BYTES = 1 << 14,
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

static struct unwind_rule find_rule(struct unwinder *unwinder, const struct walk *walk, const struct address *row) {
    struct trace *trace = unwinder->tracker->trace;
    if (walk && trace->modules.items[row->module].kind == MODULE_ANONYMOUS)
        return generated_rule(unwinder->tracker, walk->process, walk->arch, row);
    struct cfi *table = table_of(unwinder, row->module);
    struct unwind_rule rule = table ? cfi_rule(table, row) : (struct unwind_rule){.kind = RULE_MISSING};
    if (rule.kind == RULE_DEAD_END && !cfi_is_intact(table))
        trace_notice(trace, "%s was overwritten while tuiprof was reading it, so later stacks may be truncated there.",
                     trace->modules.items[row->module].path);
    rule.span = usual_step_span(&rule);
    return rule;
}

/* `walk` may be NULL. */
static inline const struct unwind_rule *cached_rule(struct unwinder *unwinder, const struct walk *walk,
                                                    uint32_t address) {
    if (address >= unwinder->rules.count)
        ARRAY_RESIZE(unwinder->rules, (size_t)address + 1, 0);
    struct unwind_rule *rule = &unwinder->rules.items[address];
    if (rule->kind == RULE_UNASKED)
        *rule = find_rule(unwinder, walk, &unwinder->tracker->trace->addresses.items[address]);
    return rule;
}

const struct unwind_rule *unwinder_rule(struct unwinder *unwinder, uint32_t address) {
    return cached_rule(unwinder, NULL, address);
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

/* Generated code that keeps no frame pointer has its return address at the top of the stack, or in a trampoline next to
 * that. The frame pointer is then some caller's. */
static bool has_return_address_on_top(struct unwinder *unwinder, const struct walk *walk, bool exact) {
    const struct arch *arch = walk->arch;
    uint64_t slot = walk->registers.values[arch->stack_pointer] + (exact ? 0 : arch->word_bytes);
    uint64_t word;
    if (!arch->frame_record_ends_frame || slot >= walk->registers.values[arch->frame_pointer] ||
        !stack_memory_read(walk->stack, slot, &word) || !tracker_is_mapped(walk->process, word))
        return false;
    return cached_rule(unwinder, walk, tracker_address(unwinder->tracker, walk->process, word, false))->call >
           CALL_NONE;
}

static enum step step_without_rule(struct unwinder *unwinder, struct walk *walk, struct unwind_rule rule, bool exact) {
    walk->doubt = rule.is_generated ? DOUBT_FRAME_POINTER : DOUBT_CODE;
    if (!rule.keeps_frame_pointer || (rule.is_generated && has_return_address_on_top(unwinder, walk, exact)))
        return STEP_FAILED;
    return step_by_frame_pointer(walk);
}

/* GCC's rules for a realigned frame find registers by the frame pointer even once the epilogue has restored that. */
static bool has_left_frame(const struct walk *walk, const struct unwind_rule *rule) {
    const uint64_t *values = walk->registers.values;
    uint64_t pointer = values[walk->arch->frame_pointer];
    return rule->may_be_stale && registers_know(&walk->registers, walk->arch->frame_pointer) &&
           (pointer < values[walk->arch->stack_pointer] ||
            pointer >= values[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset);
}

static enum step step(struct unwinder *unwinder, struct walk *walk, uint32_t address, const struct unwind_rule *rule) {
    walk->exact = rule->is_signal_frame;
    walk->doubt = rule->is_from_code ? DOUBT_CODE : DOUBT_NONE;
    if ((rule->kind == RULE_PLAIN && !unwinder->always_libunwind) || has_left_frame(walk, rule))
        return step_by_rule(walk, rule);
    struct address row = unwinder->tracker->trace->addresses.items[address];
    switch (rule->kind) {
    case RULE_OUTERMOST:
        return STEP_AT_END;
    case RULE_DEAD_END:
        return STEP_FAILED;
    case RULE_MISSING:
        return step_without_rule(unwinder, walk, *rule, row.exact);
    default:
        if (unwinder->always_libunwind)
            return rule->is_generated ? STEP_FAILED : step_by_libunwind(unwinder, walk, row);
        return rule->kind == RULE_SIGNAL_RETURN ? step_out_of_signal(walk, rule)
                                                : step_by_complex_rule(unwinder, walk, row);
    }
}

/* Whether the last step has led to a caller, rather than to a word that was taken for a return address. */
static enum step check_caller(const struct unwinder *unwinder, const struct walk *walk, uint32_t address,
                              const struct unwind_rule *rule) {
    if (rule->kind == RULE_PLANTED)
        return STEP_AT_END;
    if (tracker_is_unmapped(unwinder->tracker, address))
        return STEP_FAILED;
    if (walk->doubt == DOUBT_NONE || rule->is_signal_frame || rule->is_generated)
        return STEP_MADE;
    /* Compiled code cannot call generated code directly: that frame record is of a function in between. */
    if (walk->doubt == DOUBT_FRAME_POINTER && rule->call == CALL_DIRECT && !rule->is_from_code)
        return STEP_FAILED;
    return rule->call > CALL_NONE ? STEP_MADE : STEP_FAILED;
}

/* A caller's frame lies above its callee's, so a walk cannot loop. The exceptions are an interrupted function, which
 * may have no frame yet, and a few moves to another stack. */
static bool has_advanced(struct walk *walk, uint64_t before, bool was_exact, bool may_switch) {
    uint64_t now = walk->registers.values[walk->arch->stack_pointer];
    return now > before || (may_switch ? ++walk->switches <= MOST_STACK_SWITCHES : was_exact && now == before);
}

static bool has_left_signal_stack(struct walk *walk, uint64_t before) {
    uint64_t now = walk->registers.values[walk->arch->stack_pointer];
    return walk->exact && now - before > LARGEST_SIGNAL_FRAME_BYTES &&
           !stack_memory_read(walk->stack, now, &(uint64_t){0});
}

/* A stack is whole from where it was switched to, if the one that was left cannot be read. */
static enum step checked_step(struct unwinder *unwinder, struct walk *walk, struct unwound_frame frame,
                              const struct unwind_rule *rule) {
    bool was_exact = walk->exact;
    bool switches_stack = rule->switches_stack;
    enum step outcome = step(unwinder, walk, frame.address, rule);
    walk->registers.pc &= ~walk->arch->authentication_bits;
    if (outcome != STEP_MADE)
        return outcome == STEP_OUT_OF_COPY && switches_stack ? STEP_AT_END : outcome;
    if (has_left_signal_stack(walk, frame.stack_pointer))
        return STEP_AT_END;
    if (!has_advanced(walk, frame.stack_pointer, was_exact, walk->exact || switches_stack))
        return STEP_FAILED;
    if (!walk->registers.pc)
        return walk->doubt == DOUBT_NONE ? STEP_AT_END : STEP_FAILED;
    return STEP_MADE;
}

/* The kernel gives a 32-bit thread's registers as if it were a 64-bit one. */
static void narrow_if_32_bit(struct unwinder *unwinder, struct walk *walk) {
    const struct trace *trace = unwinder->tracker->trace;
    const struct arch *wide = walk->arch;
    if (!wide->narrow || walk->registers.pc > UINT32_MAX)
        return;
    uint32_t address = tracker_address(unwinder->tracker, walk->process, walk->registers.pc, true);
    if (trace->modules.items[trace->addresses.items[address].module].architecture != wide->narrow->architecture)
        return;
    walk->arch = wide->narrow;
    struct registers registers = {walk->registers.pc};
    for (uint8_t at = 0; at < walk->arch->perf_register_count; at++) {
        if (registers_know(&walk->registers, wide->register_of_perf[at])) {
            registers.values[walk->arch->register_of_perf[at]] =
                (uint32_t)walk->registers.values[wide->register_of_perf[at]];
            registers.known |= 1U << walk->arch->register_of_perf[at];
        }
    }
    walk->registers = registers;
}

/* Nearly every step is from an address that has been seen, by a table's rule that reads only a few of the host's own
 * words, all in the window. This takes as many of those as follow. Its state is in locals, which no store can alias. */
static void take_usual_steps(struct unwinder *unwinder, struct walk *walk, size_t most) {
    const struct tracker *tracker = unwinder->tracker;
    const struct arch *arch = walk->arch;
    const struct stack_memory stack = *walk->stack;
    uint64_t *values = walk->registers.values;
    uint64_t pc = walk->registers.pc;
    uint32_t known = walk->registers.known;
    uint32_t tag = tracker_cache_tag(walk->process, walk->exact);
    size_t count = unwinder->frames.count;
    for (most = LESSER(most, unwinder->frames.capacity); count < most; count++, tag &= ~1U) {
        const struct address_cache_slot *slot = tracker_cache_slot(tracker, pc, tag);
        if (slot->ip != pc || slot->epoch_and_exact != tag || slot->address >= unwinder->rules.count)
            break;
        const struct unwind_rule *rule = &unwinder->rules.items[slot->address];
        if (!rule->span || !(known >> rule->cfa_register & 1))
            break;
        uint64_t stack_pointer = values[arch->stack_pointer];
        uint64_t frame = values[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
        uint64_t offset = frame - stack.start;
        if (offset > stack.size || offset < 8U * rule->span || frame <= stack_pointer)
            break;
        const uint8_t *cfa = stack.bytes + offset;
        uint64_t return_address;
        memcpy(&return_address, cfa + rule->return_offset, sizeof return_address);
        if (!return_address)
            break;
        unwinder->frames.items[count] = (struct unwound_frame){slot->address, stack_pointer};
        known = (known & arch->callee_saved) | 1U << arch->stack_pointer;
        for (size_t at = 0, saved = rule->saved_count; at < saved; at++) {
            memcpy(&values[rule->saved_registers[at]], cfa + rule->saved_offsets[at], sizeof *values);
            known |= 1U << rule->saved_registers[at];
        }
        values[arch->stack_pointer] = frame;
        pc = return_address & ~arch->authentication_bits;
    }
    unwinder->frames.count = count;
    walk->registers.pc = pc;
    walk->registers.known = known;
    walk->exact = tag & 1;
}

/* Field by field: GCC clears and copies so large a struct with string instructions, which take as long as two steps. */
static void begin_walk(struct walk *walk, struct process *process, const struct arch *arch,
                       const struct registers *registers, struct stack_memory *stack) {
    walk->process = process;
    walk->arch = arch;
    walk->stack = stack;
    walk->registers.pc = registers->pc;
    memcpy(walk->registers.values, registers->values, sizeof registers->values);
    walk->registers.known = registers->known;
    walk->exact = true;
    walk->doubt = DOUBT_NONE;
    walk->switches = 0;
    walk->has_guessed = false;
}

enum unwind_end unwinder_walk(struct unwinder *unwinder, struct process *process, const struct arch *arch,
                              const struct registers *registers, struct stack_memory *stack, index_array *addresses) {
    struct walk walk;
    begin_walk(&walk, process, arch, registers, stack);
    size_t most = LIMIT_STACK_DEPTH - 1 - addresses->count;
    size_t sure = 0;
    narrow_if_32_bit(unwinder, &walk);
    stack->is_narrow = walk.arch->word_bytes == 4;
    bool is_usual = !stack->is_narrow && !stack->swap && !unwinder->always_libunwind;
    unwinder->frames.count = 0;
    enum step outcome = STEP_MADE;
    while (outcome == STEP_MADE) {
        if (is_usual && walk.doubt == DOUBT_NONE)
            take_usual_steps(unwinder, &walk, most);
        sure = walk.has_guessed ? sure : unwinder->frames.count;
        if (unwinder->frames.count >= most)
            break;
        struct unwound_frame frame = {tracker_address(unwinder->tracker, process, walk.registers.pc, walk.exact),
                                      walk.registers.values[walk.arch->stack_pointer]};
        const struct unwind_rule *rule = cached_rule(unwinder, &walk, frame.address);
        if ((rule->kind != RULE_PLAIN || walk.doubt != DOUBT_NONE) && unwinder->frames.count &&
            (outcome = check_caller(unwinder, &walk, frame.address, rule)) != STEP_MADE)
            break;
        if (rule->kind == RULE_SIGNAL_RETURN) /* no call comes before it */
            frame.address = tracker_address(unwinder->tracker, process, walk.registers.pc, true);
        ARRAY_PUSH(unwinder->frames, frame);
        sure += !walk.has_guessed;
        outcome = checked_step(unwinder, &walk, frame, rule);
    }
    if (outcome != STEP_AT_END)
        unwinder->frames.count = sure;
    ARRAY_RESERVE(*addresses, addresses->count + unwinder->frames.count);
    ARRAY_EACH (frame, unwinder->frames)
        addresses->items[addresses->count++] = frame->address;
    if (outcome == STEP_AT_END)
        return UNWIND_COMPLETE;
    ARRAY_PUSH(*addresses, ADDRESS_TRUNCATED);
    if (outcome == STEP_MADE)
        return UNWIND_TOO_DEEP;
    return outcome == STEP_OUT_OF_COPY ? UNWIND_OUT_OF_COPY : UNWIND_NO_RULES;
}

uint32_t unwinder_last_module(const struct unwinder *unwinder) {
    return unwinder->tracker->trace->addresses.items[ARRAY_LAST(unwinder->frames).address].module;
}
