/* Frames worked out from real binaries' code, against what their unwind tables say. */
#include "support/support.h"
#include "sym/arch/x86_machine.h"
#include "sym/cfi/cfi.h"

SCRATCH_SUITE(x86_frames);

enum {
    FUNCTIONS_TRIED = 300,
    INSTRUCTIONS_APART = 23,
};

struct score {
    size_t tried, missed, wrong;
};

static bool saves_the_same(const struct unwind_rule *first, const struct unwind_rule *second) {
    return first->saved_count == second->saved_count &&
           memcmp(first->saved_registers, second->saved_registers, first->saved_count) == 0 &&
           memcmp(first->saved_offsets, second->saved_offsets, first->saved_count * sizeof *first->saved_offsets) == 0;
}

/* Where the table goes by the frame pointer, the stack pointer may do as well. In a prologue or an epilogue, a register
 * may be both saved and intact. */
static void compare(struct cfi *cfi, const struct machine_code *code, struct address address, struct score *score) {
    struct unwind_rule table = cfi_rule(cfi, &address);
    struct unwind_rule found;
    if (table.kind != RULE_PLAIN)
        return;
    score->tried++;
    if (!x86_rule_from_code(&arch_x86_64, code, address.value, address.exact, &found))
        score->missed++;
    else if (found.kind != RULE_PLAIN || found.cfa_register == table.cfa_register)
        score->wrong += found.kind != RULE_PLAIN || found.cfa_offset != table.cfa_offset ||
                        (!address.exact && !saves_the_same(&table, &found));
}

static void compare_function(struct cfi *cfi, const struct fde *function, struct score *score) {
    struct machine_code code = cfi_code(cfi, function->start);
    SCOPED(x86_machine_free) struct x86_machine machine;
    x86_machine_init(&machine, &arch_x86_64, &code);
    struct x86_state state = x86_state_at(function->start);
    for (size_t count = 0; state.pc < function->end && count < 10 * INSTRUCTIONS_APART; count++) {
        uint64_t pc = state.pc;
        enum x86_flow flow = x86_execute(&machine, &state, &(uint64_t){0});
        if (flow == FLOW_CALL && count % 3 == 0)
            compare(cfi, &code, (struct address){state.pc}, score);
        else if (flow != FLOW_PADDING && flow != FLOW_TRAP && count % INSTRUCTIONS_APART == 3)
            compare(cfi, &code, (struct address){pc, .exact = true}, score);
    }
}

/* The few that are wrong lie on the way to an abort, or in assembly whose own table is. */
static void expect_agreement(const char *path) {
    static const struct search_paths paths;
    struct image *image = image_open(path);
    struct cfi *cfi = cfi_open((struct binary){image, NULL, ""}, path, &paths);
    fde_array functions = eh_frame_list(image);
    struct score score = {0};
    for (size_t at = 0; at < functions.count; at += 1 + functions.count / FUNCTIONS_TRIED)
        compare_function(cfi, &functions.items[at], &score);
    cr_assert(score.tried > 200 && score.missed < score.tried / 10 && score.wrong < score.tried / 100,
              "%s: %zu missed and %zu wrong of %zu", path, score.missed, score.wrong, score.tried);
    ARRAY_FREE(functions);
    cfi_free(cfi);
    image_free(image);
}

Test(x86_frames, agree_with_the_tables_of_a_stripped_libc) {
    expect_agreement(strtok(kept(text_copy(run_ok("gcc -print-file-name=libc.so.6"))), "\n"));
}

Test(x86_frames, agree_with_our_own_tables) {
    expect_agreement(TUIPROF);
}

Test(x86_frames, any_mix_of_instructions_gives_a_sound_rule_or_none) {
    static const char *const pieces[] = {"\x55",
                                         "\x5d",
                                         "\x53",
                                         "\x5b",
                                         "\x5c",
                                         "\xc9",
                                         "\xc3",
                                         "\x48\x89\xe5",
                                         "\x48\x89\xec",
                                         "\x48\x83\xec\x18",
                                         "\x48\x83\xc4\x18",
                                         "\x48\x83\xe4\xe0",
                                         "\x48\x8b\x24\x24",
                                         "\x48\x81\xec\xff\xff\xff\x7f",
                                         "\x75\x05",
                                         "\xeb\xf0",
                                         "\xff\xd0",
                                         "\xff\xe0",
                                         "\xe8\xe0\xff\xff\xff"};
    uint64_t seed = 1;
    size_t found = 0;
    for (int round = 0; round < 4000; round++) {
        char bytes[256] = "";
        for (int count = 0; count < 30; count++)
            strncat(bytes, pieces[random_below(&seed, COUNT_OF(pieces))], 8);
        struct machine_code code = {(const uint8_t *)bytes, 0x1000, strlen(bytes)};
        const struct arch *arch = round % 2 ? &arch_x86_64 : &arch_i386;
        struct unwind_rule rule;
        if (!x86_rule_from_code(arch, &code, code.start + random_below(&seed, code.size + 2), round % 3, &rule))
            continue;
        found++;
        cr_assert(rule.kind == RULE_PLAIN && rule.is_from_code && rule.cfa_register < X86_REGISTERS);
        cr_assert(rule.cfa_register != arch->stack_pointer || rule.loads_cfa || rule.return_register != NO_REGISTER ||
                  rule.cfa_offset > 0);
        for (size_t at = 0; at < rule.saved_count; at++)
            cr_assert((arch->callee_saved >> rule.saved_registers[at] & 1) &&
                      (rule.saved_offsets[at] < 0 || rule.saves_by_register));
    }
    cr_assert(found > 100);
}
