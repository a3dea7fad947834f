#include "sym/cfi/go.h"

#include "core/base/text.h"

enum role {
    ROLE_ORDINARY,
    ROLE_ROOT,     /* a goroutine begins here, or the work that the runtime does on a thread's own stack */
    ROLE_VISITOR,  /* it calls the vDSO on the thread's stack, and keeps the goroutine's stack pointer in a register */
    ROLE_INJECTED, /* a signal handler has made it look as if the interrupted code had called it */
    ROLE_SWITCH,   /* it is part way from one goroutine to another */
};

/* The table does not say where the runtime moves to another stack, and there it leads to stale frames. */
static enum role role_of(const char *name) {
    static const struct {
        const char *name;
        enum role role;
    } functions[] = {
        {"runtime.goexit", ROLE_ROOT},
        {"runtime.mstart", ROLE_ROOT},
        {"runtime.rt0_go", ROLE_ROOT},
        {"runtime.mcall", ROLE_ROOT},
        {"runtime.morestack", ROLE_ROOT},
        {"runtime.systemstack", ROLE_ROOT},
        {"runtime.asmcgocall", ROLE_ROOT},
        {"runtime.clone", ROLE_SWITCH},
        {"runtime.nanotime1", ROLE_VISITOR},
        {"runtime.walltime", ROLE_VISITOR},
        {"runtime.vgetrandom1", ROLE_VISITOR},
        {"time.now", ROLE_VISITOR},
        {"runtime.callCgoMmap", ROLE_VISITOR},
        {"runtime.callCgoSigaction", ROLE_VISITOR},
        {"runtime.asyncPreempt", ROLE_INJECTED},
        {"runtime.sigpanic", ROLE_INJECTED},
        {"gogo", ROLE_SWITCH},
    };
    for (size_t at = 0; at < COUNT_OF(functions); at++)
        if (text_equal(name, functions[at].name))
            return functions[at].role;
    return ROLE_ORDINARY;
}

/* The rule that Go's linker writes to .debug_frame, from the table that it makes that from. */
static bool fill_rule(struct go_values offsets, const struct arch *arch, uint64_t address, struct unwind_rule *rule) {
    while (offsets.end <= address)
        if (!go_values_next(&offsets) || offsets.value < 0 || offsets.value > INT32_MAX / 2)
            return false;
    bool is_pushed = arch->link_register == LINK_REGISTER_NONE;
    rule->kind = RULE_PLAIN;
    rule->cfa_register = arch->stack_pointer;
    rule->cfa_offset = offsets.value + (is_pushed ? arch->word_bytes : 0);
    rule->return_offset = is_pushed ? -arch->word_bytes : -offsets.value;
    rule->return_register = rule->return_offset ? NO_REGISTER : (uint8_t)(arch->frame_pointer + 1);
    return true;
}

bool cfi_go_rule(const struct go_table *table, const struct arch *arch, const struct machine_code *code,
                 const struct address *address, struct unwind_rule *rule) {
    struct go_function function;
    uint64_t value = address_lookup_value(address);
    if (!arch->word_bytes || !go_table_function_at(table, value, &function))
        return false;
    enum role role = role_of(function.name);
    *rule = (struct unwind_rule){.kind = role == ROLE_ROOT ? RULE_OUTERMOST : RULE_DEAD_END,
                                 .is_signal_frame = role == ROLE_INJECTED};
    if (role == ROLE_ORDINARY || role == ROLE_INJECTED)
        return fill_rule(go_values_of(table, &function, GO_SP_OFFSET), arch, value, rule);
    struct unwind_rule found;
    if (role == ROLE_VISITOR && arch->rule_from_code(arch, code, address->value, address->exact, &found)) {
        *rule = found;
        rule->switches_stack = rule->cfa_register != arch->stack_pointer;
    }
    return true;
}
