/* Works out an x86 frame from its function's code, in two ways: forward from the address to a return, and from the
 * function's entry to the address.
 *
 * What misleads both is a call that never returns, since the code after it has another frame. So paths with fewer calls
 * come first, none runs on into another function, and at each call the stack must be aligned as the ABI demands. */
#include "sym/arch/x86_machine.h"

#include "core/base/intern.h"

enum {
    MOST_FORWARD_STEPS = 1 << 12,
    MOST_ENTRY_STEPS = 1 << 14,
    MOST_CHECKING_STEPS = 1 << 11, /* from the entry, where the way forward has given a rule */
    MOST_ENTRIES = 4,              /* that are tried, where no symbol says which it is */
    MOST_CALLEE_DEPTH = 3,
    CALL_ALIGNMENT = 16,
    USUAL_FUNCTION_ALIGNMENT = 16,
};

/* How far a rule can be trusted. */
enum finding {
    FOUND_NOTHING,
    FOUND_WEAK, /* past a call with an unaligned stack, in a supposed case of a switch, or from an odd start */
    FOUND_LIKELY,
    FOUND_CERTAIN, /* forward without a call or a new stack pointer, or from the start of a symbol */
};

struct passed_call {
    uint32_t previous; /* on its path, or NONE */
    struct x86_value stack_pointer;
    uint64_t target;
    bool may_be_unaligned;
};

struct path {
    struct x86_state state;
    uint32_t last_call;
    bool is_in_case;
    uint64_t returned_to; /* while it has met only padding since a call; else 0 */
};
typedef ARRAY(struct path) path_array;

struct search {
    struct x86_machine *machine;
    int32_t *steps_left;
    uint64_t goal;                /* 0 if there is none */
    path_array waiting, deferred; /* the deferred have passed one more call */
    ARRAY(struct passed_call) calls;
    struct map visited;
    ARRAY(uint64_t) gaps; /* what follows each jump and return */
};

static void search_free(struct search *search) {
    ARRAY_FREE(search->waiting);
    ARRAY_FREE(search->deferred);
    ARRAY_FREE(search->calls);
    ARRAY_FREE(search->gaps);
    map_free(&search->visited);
}

static struct x86_value stack_pointer_of(const struct x86_machine *machine, const struct x86_state *state) {
    return state->registers[machine->arch->stack_pointer];
}

static struct x86_value cfa_at_entry(const struct arch *arch) {
    return x86_plus(x86_initial(arch->stack_pointer), arch->word_bytes);
}

static void pass_call(struct search *search, struct path *path, uint64_t target) {
    path->last_call =
        ARRAY_PUSH(search->calls, {path->last_call, stack_pointer_of(search->machine, &path->state), target});
    path->returned_to = path->state.pc;
}

static bool leaves_function(const struct search *search, uint64_t returned_to, uint64_t pc) {
    const struct function_start *function = machine_code_function(search->machine->code, pc);
    return function && function->address >= returned_to;
}

/* Runs a path until it ends or is deferred. FLOW_NEXT says that it has come to the goal. */
static enum x86_flow run_path(struct search *search, struct path *path) {
    for (;; --*search->steps_left) {
        uint64_t pc = path->state.pc;
        if (*search->steps_left <= 0 || map_get(&search->visited, pc) != NONE ||
            (path->returned_to && leaves_function(search, path->returned_to, pc)))
            return FLOW_TRAP;
        if (pc == search->goal)
            return FLOW_NEXT;
        map_put(&search->visited, pc, 0);
        uint64_t target;
        enum x86_flow flow = x86_execute(search->machine, &path->state, &target);
        if (flow == FLOW_PADDING)
            continue;
        path->returned_to = 0;
        if (flow == FLOW_BRANCH) {
            ARRAY_PUSH(search->waiting, *path);
            ARRAY_LAST(search->waiting).state.pc = target;
        } else if (flow == FLOW_CALL) {
            pass_call(search, path, target);
            ARRAY_PUSH(search->deferred, *path);
            return flow;
        } else if (flow != FLOW_NEXT) {
            ARRAY_PUSH(search->gaps, path->state.pc);
            if (flow != FLOW_JUMP)
                return flow;
            path->state.pc = target;
        }
    }
}

/* False once there are no more. */
static bool run_next_path(struct search *search, struct path *path, enum x86_flow *flow) {
    if (!search->waiting.count)
        SWAP(search->waiting, search->deferred);
    if (!search->waiting.count || *search->steps_left <= 0)
        return false;
    *path = search->waiting.items[--search->waiting.count];
    *flow = run_path(search, path);
    return true;
}

static struct unwind_rule empty_rule(const struct arch *arch) {
    return (struct unwind_rule){
        .kind = RULE_PLAIN, .return_register = NO_REGISTER, .return_offset = -arch->word_bytes, .is_from_code = true};
}

static void add_saved(struct unwind_rule *rule, int number, struct x86_value slot, struct x86_value base) {
    if (slot.symbol != base.symbol || (slot.offset >= base.offset && !rule->saves_by_register)) {
        rule->lost_registers |= 1U << number;
        return;
    }
    rule->saved_registers[rule->saved_count] = (uint8_t)number;
    rule->saved_offsets[rule->saved_count++] = slot.offset - base.offset;
}

/* The rule at a path's start, from its state at a return. */
static bool rule_at_return(struct x86_machine *machine, const struct x86_state *state, struct unwind_rule *rule,
                           struct x86_value *cfa) {
    const struct arch *arch = machine->arch;
    *rule = empty_rule(arch);
    struct x86_value top = stack_pointer_of(machine, state);
    struct x86_value return_address = x86_load(machine, state, top);
    if (x86_base(return_address) != NO_REGISTER && !return_address.offset) /* as in vfork */
        rule->return_register = x86_base(return_address);
    else
        top = x86_origin(machine, return_address);
    *cfa = x86_plus(top, arch->word_bytes);
    struct x86_value slot = x86_origin(machine, (struct x86_value){cfa->symbol, 0});
    rule->loads_cfa = x86_base(slot) == arch->stack_pointer || x86_base(slot) == arch->frame_pointer;
    rule->cfa_register = x86_base(rule->loads_cfa ? slot : *cfa);
    rule->cfa_slot = slot.offset;
    rule->cfa_offset = cfa->offset;
    rule->saves_by_register =
        rule->loads_cfa && x86_origin(machine, state->registers[arch->frame_pointer]).symbol == slot.symbol;
    for (uint32_t left = arch->callee_saved; left; left &= left - 1) {
        int number = __builtin_ctz(left);
        if (!x86_equal(state->registers[number], x86_initial((unsigned)number)))
            add_saved(rule, number, x86_origin(machine, state->registers[number]),
                      rule->saves_by_register ? x86_initial(rule->cfa_register) : *cfa);
    }
    bool is_below = x86_base(*cfa) == arch->stack_pointer && top.offset < 0 && rule->return_register == NO_REGISTER;
    return rule->cfa_register != NO_REGISTER && !is_below;
}

static enum finding check_alignment(struct search *search, const struct path *path, struct x86_value cfa, int depth);

// NOLINTNEXTLINE(misc-no-recursion)
static bool is_seen_to_return(const struct search *outer, uint64_t function, int depth) {
    struct x86_machine *machine = outer->machine;
    SCOPED(search_free) struct search search = {machine, outer->steps_left};
    struct path path = {x86_state_at(function), NONE};
    struct x86_value top = stack_pointer_of(machine, &path.state);
    ARRAY_PUSH(search.waiting, path);
    for (enum x86_flow flow; function && depth <= MOST_CALLEE_DEPTH && run_next_path(&search, &path, &flow);)
        if (flow == FLOW_RETURN && x86_equal(stack_pointer_of(machine, &path.state), top) &&
            check_alignment(&search, &path, cfa_at_entry(machine->arch), depth))
            return true;
    return false;
}

/* Compilers and hand-written code may leave the stack unaligned for a callee that they know. */
// NOLINTNEXTLINE(misc-no-recursion)
static enum finding check_alignment(struct search *search, const struct path *path, struct x86_value cfa, int depth) {
    enum finding finding = FOUND_LIKELY;
    for (uint32_t at = path->last_call; at != NONE; at = search->calls.items[at].previous) {
        struct passed_call *call = &search->calls.items[at];
        if (call->stack_pointer.symbol != cfa.symbol || (cfa.offset - call->stack_pointer.offset) % CALL_ALIGNMENT == 0)
            continue;
        call->may_be_unaligned = call->may_be_unaligned || is_seen_to_return(search, call->target, depth + 1);
        call->target = 0; /* so that it is asked only once */
        if (!call->may_be_unaligned)
            return FOUND_NOTHING;
        finding = FOUND_WEAK;
    }
    return finding;
}

static enum finding search_forward(struct x86_machine *machine, uint64_t address, bool exact,
                                   struct unwind_rule *rule) {
    SCOPED(search_free) struct search search = {machine, &(int32_t){MOST_FORWARD_STEPS}};
    struct path path = {x86_state_at(address), NONE};
    if (!exact) {
        x86_clobber(machine, &path.state);
        pass_call(&search, &path, x86_direct_callee(machine->code, address));
    }
    ARRAY_PUSH(search.waiting, path);
    for (enum x86_flow flow; run_next_path(&search, &path, &flow);) {
        struct x86_value cfa;
        if ((flow != FLOW_RETURN && flow != FLOW_IMPORT) || !rule_at_return(machine, &path.state, rule, &cfa))
            continue;
        if (path.last_call == NONE && x86_base(cfa) == machine->arch->stack_pointer)
            return FOUND_CERTAIN;
        enum finding finding = check_alignment(&search, &path, cfa, 0);
        if (finding)
            return finding;
    }
    return FOUND_NOTHING;
}

/* Where a register's value at the entry has been stored. */
static struct x86_value slot_of(const struct x86_state *state, unsigned number) {
    for (size_t at = 0; at < state->store_count; at++)
        if (x86_equal(state->stores[at].value, x86_initial(number)))
            return state->stores[at].address;
    return (struct x86_value){0};
}

/* A frame pointer comes first, since another path may have called alloca. */
static bool find_cfa(const struct arch *arch, const struct x86_state *state, struct unwind_rule *rule) {
    const uint8_t bases[] = {arch->frame_pointer, arch->stack_pointer};
    bool has_frame_pointer = x86_equal(state->registers[arch->frame_pointer], slot_of(state, arch->frame_pointer));
    for (size_t which = !has_frame_pointer; which < COUNT_OF(bases); which++) {
        struct x86_value base = state->registers[rule->cfa_register = bases[which]];
        rule->cfa_offset = arch->word_bytes - base.offset;
        if (x86_base(base) == arch->stack_pointer)
            return base.offset <= 0;
        for (const struct x86_store *store = state->stores; store < state->stores + state->store_count; store++) {
            if (store->address.symbol == base.symbol && x86_base(store->value) == arch->stack_pointer) {
                rule->loads_cfa = true;
                rule->cfa_slot = store->address.offset - base.offset;
                rule->cfa_offset = arch->word_bytes - store->value.offset;
                return true;
            }
        }
    }
    return false;
}

/* The rule at the end of a path from the entry. */
static bool rule_from_entry(const struct arch *arch, const struct x86_state *state, bool is_certain,
                            struct unwind_rule *rule) {
    *rule = empty_rule(arch);
    bool has_cfa = find_cfa(arch, state, rule);
    /* The ABI has the outermost frame clear the frame pointer, which any other would first have to save. */
    if (state->registers[arch->frame_pointer].symbol == SYMBOL_ZERO && !slot_of(state, arch->frame_pointer).symbol &&
        (is_certain || !has_cfa)) {
        *rule = (struct unwind_rule){.kind = RULE_OUTERMOST};
        return true;
    }
    for (uint32_t left = arch->callee_saved; left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctz(left);
        struct x86_value slot = slot_of(state, number);
        if (slot.symbol || !x86_equal(state->registers[number], x86_initial(number)))
            add_saved(rule, (int)number, slot, cfa_at_entry(arch));
    }
    return has_cfa;
}

/* Whether a function leads only to code in its own file, whose needs a compiler may know. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool is_self_contained(const struct search *outer, uint64_t function, int depth) {
    SCOPED(search_free) struct search search = {outer->machine, outer->steps_left};
    struct path path = {x86_state_at(function), NONE};
    ARRAY_PUSH(search.waiting, path);
    for (enum x86_flow flow; function && depth <= MOST_CALLEE_DEPTH && run_next_path(&search, &path, &flow);)
        if (flow == FLOW_IMPORT || flow == FLOW_INDIRECT ||
            (flow == FLOW_CALL && !is_self_contained(outer, ARRAY_LAST(search.calls).target, depth + 1)))
            return false;
    return search.visited.entries.count && *search.steps_left > 0;
}

/* Tests a start that no symbol vouches for on the next call after the address, too. */
static enum finding check_alignment_ahead(struct x86_machine *machine, const struct x86_state *state) {
    SCOPED(search_free) struct search search = {machine, &(int32_t){MOST_FORWARD_STEPS}};
    struct path path = {*state, NONE};
    ARRAY_PUSH(search.waiting, path);
    bool jumps_away = false;
    for (enum x86_flow flow; run_next_path(&search, &path, &flow); jumps_away |= flow == FLOW_INDIRECT)
        if (flow == FLOW_CALL)
            return check_alignment(&search, &path, cfa_at_entry(machine->arch), 0);
    return jumps_away ? FOUND_NOTHING : FOUND_WEAK;
}

/* The cases of a switch are the code that no direct jump leads to, and have the frame that its indirect jump has. */
static bool add_case(struct search *search, const struct function_start *function, uint64_t address,
                     struct path dispatch) {
    while (dispatch.state.pc && search->gaps.count) {
        uint64_t gap = search->gaps.items[--search->gaps.count];
        if (gap >= function->address && gap <= address && map_get(&search->visited, gap) == NONE) {
            dispatch.state.pc = gap;
            dispatch.returned_to = gap;
            dispatch.is_in_case = true;
            ARRAY_PUSH(search->waiting, dispatch);
            return true;
        }
    }
    return false;
}

static bool find_path(struct search *search, const struct function_start *function, uint64_t address, bool exact,
                      struct path *path) {
    *path = (struct path){x86_state_at(function->entry), NONE};
    struct path dispatch = {0};
    ARRAY_PUSH(search->waiting, *path);
    do {
        for (enum x86_flow flow; run_next_path(search, path, &flow);) {
            if (flow == (exact ? FLOW_NEXT : FLOW_CALL) && path->state.pc == address)
                return true;
            if (flow == FLOW_INDIRECT &&
                (!dispatch.state.pc || !stack_pointer_of(search->machine, &dispatch.state).offset))
                dispatch = *path; /* one without a frame may be a tail call */
        }
    } while (add_case(search, function, address, dispatch));
    return false;
}

static enum finding search_from_entry(struct x86_machine *machine, const struct function_start *function,
                                      uint64_t address, bool exact, int32_t steps, struct unwind_rule *rule,
                                      struct x86_state *state) {
    const struct arch *arch = machine->arch;
    SCOPED(search_free) struct search search = {machine, &steps, exact ? address : 0};
    bool is_certain = address - !exact < function->end;
    struct path path;
    if (!find_path(&search, function, address, exact, &path) || !rule_from_entry(arch, &path.state, is_certain, rule))
        return FOUND_NOTHING;
    *state = path.state;
    if (is_certain && !path.is_in_case)
        return FOUND_CERTAIN;
    if (!exact) /* this call need not return */
        ARRAY_LAST(search.calls).may_be_unaligned =
            (stack_pointer_of(machine, state).offset - arch->word_bytes) % CALL_ALIGNMENT &&
            is_self_contained(&search, ARRAY_LAST(search.calls).target, 1);
    bool has_fixed_frame = rule->kind == RULE_PLAIN && rule->cfa_register == arch->stack_pointer;
    enum finding finding = has_fixed_frame ? check_alignment(&search, &path, cfa_at_entry(arch), 0) : FOUND_LIKELY;
    enum finding ahead = has_fixed_frame && exact && !is_certain ? check_alignment_ahead(machine, state) : FOUND_LIKELY;
    return LESSER(LESSER(finding, ahead),
                  path.is_in_case || function->entry % USUAL_FUNCTION_ALIGNMENT ? FOUND_WEAK : FOUND_LIKELY);
}

static bool holds_in(struct x86_machine *machine, const struct x86_state *state, const struct unwind_rule *rule) {
    struct x86_value base = state->registers[rule->cfa_register];
    if (rule->loads_cfa)
        base = x86_load(machine, state, x86_plus(base, rule->cfa_slot));
    return x86_equal(x86_plus(base, rule->cfa_offset), cfa_at_entry(machine->arch));
}

bool x86_rule_from_code(const struct arch *arch, const struct machine_code *code, uint64_t address, bool exact,
                        struct unwind_rule *rule) {
    SCOPED(x86_machine_free) struct x86_machine machine;
    x86_machine_init(&machine, arch, code);
    enum finding forward = search_forward(&machine, address, exact, rule);
    if (forward == FOUND_CERTAIN)
        return true;
    struct unwind_rule other;
    struct x86_state state;
    enum finding from_entry = FOUND_NOTHING;
    const struct function_start *function = machine_code_function(code, address - !exact);
    for (int tries = forward ? 1 : MOST_ENTRIES; function && !from_entry && tries; tries--) {
        from_entry = search_from_entry(&machine, function, address, exact,
                                       forward ? MOST_CHECKING_STEPS : MOST_ENTRY_STEPS, &other, &state);
        function = function->end || !function->address ? NULL : machine_code_function(code, function->address - 1);
    }
    bool agree = forward && from_entry && holds_in(&machine, &state, rule);
    if (!agree && from_entry > forward)
        *rule = other;
    /* A 32-bit callee may pop some of its arguments, so only a frame pointer tells. */
    return (agree || from_entry != forward) && (arch->word_bytes == 8 || rule->cfa_register != arch->stack_pointer);
}

bool x86_may_return(const struct arch *arch, const struct machine_code *code, uint64_t address) {
    SCOPED(x86_machine_free) struct x86_machine machine;
    x86_machine_init(&machine, arch, code);
    SCOPED(search_free) struct search search = {&machine, &(int32_t){MOST_FORWARD_STEPS}};
    struct path path = {x86_state_at(address), NONE};
    ARRAY_PUSH(search.waiting, path);
    for (enum x86_flow flow; run_next_path(&search, &path, &flow);)
        if (flow == FLOW_RETURN || flow == FLOW_IMPORT || flow == FLOW_INDIRECT)
            return true;
    return *search.steps_left <= 0 || !search.calls.count;
}
