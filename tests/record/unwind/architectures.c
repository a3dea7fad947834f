/* Real stacks of each architecture, interrupted at any instruction. Those of other architectures come from qemu. */
#include "programs/self_sampler.h"
#include "support/perf_writer.h"
#include "sym/arch/arch.h"

SCRATCH_SUITE(architectures);

struct machine_kind {
    const char *machine, *compiler, *emulator, *emulator_flags;
    uint64_t register_mask;
};

static const struct machine_kind aarch64 = {"aarch64", "aarch64-linux-gnu-gcc", "qemu-aarch64",
                                            "-cpu max,pauth-impdef=on", (UINT64_C(1) << 33) - 1};
static const struct machine_kind powerpc = {"ppc64le", "powerpc64le-linux-gnu-gcc", "qemu-ppc64le", ""};
static const struct machine_kind x86_64 = {"x86_64", "x86_64-linux-gnu-gcc", "env", "", 0x1ff};

enum {
    LINK_REGISTER = 30,
};

static const struct self_sample *run_sampler(const struct machine_kind *kind, const char *flags, const char *argument) {
    require_tool(kind->emulator);
    build_program("sampler", "self_sampler.c", kind->compiler, kept(text_format("-D_GNU_SOURCE -static %s", flags)));
    /* Old and new names for stopping between any two instructions. */
    run_ok("QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 timeout -s KILL 60 %s %s ./sampler %s >samples", kind->emulator,
           kind->emulator_flags, argument);
    size_t size;
    const struct self_sample *samples = (const struct self_sample *)read_file("samples", &size);
    cr_assert(size == SELF_SAMPLES * sizeof *samples);
    return samples;
}

static const char *stacks_of(const struct machine_kind *kind, const struct self_sample *samples,
                             struct perf_event_attr event, bool big_endian) {
    SCOPED(perf_writer_free) struct perf_writer writer = {big_endian, kind->machine};
    perf_writer_add_event(&writer, "cycles", event);
    perf_writer_add_program(&writer, "sampler");
    for (const struct self_sample *sample = samples; sample < samples + SELF_SAMPLES; sample++) {
        uint64_t chain[1 + SELF_CHAIN_WORDS] = {PERF_CONTEXT_USER};
        memcpy(chain + 1, sample->chain, sizeof sample->chain);
        struct words registers = {sample->registers + __builtin_ctzll(event.sample_regs_user | UINT64_C(1) << 32),
                                  __builtin_popcountll(event.sample_regs_user)};
        perf_writer_add_sample(&writer, (struct written_sample){chain[1],
                                                                {chain, COUNT_OF(chain)},
                                                                .registers = registers,
                                                                .stack = sample->stack,
                                                                .stack_size = sample->stack_size});
    }
    perf_writer_save_file(&writer);
    return stacks_by("function", "");
}

static struct perf_event_attr copying(const struct machine_kind *kind, uint32_t bytes) {
    return (struct perf_event_attr){.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = kind->register_mask,
                                    .sample_stack_user = bytes};
}

static void expect_each(const char *stacks, const char *pattern) {
    ASSERT_MATCHES(stacks, "(^|\n)leaf!");
    ASSERT_MATCHES(stacks, "(^|\n)roomy_leaf!");
    char *rest = kept(text_copy(stacks));
    for (char *line; *(line = strsep(&rest, "\n"));)
        ASSERT_MATCHES(line, pattern);
}

#define THE_WORK "^((roomy_)?leaf! middle outer|middle! outer|outer!)"
#define FROM_THE_ROOT " main( __libc_start[a-z_]*)+ _start$"

Test(architectures, aarch64_stack_copies) {
    static const char *const builds[] = {"", "-fomit-frame-pointer", "-mbranch-protection=pac-ret+leaf"};
    for (size_t at = 0; at < COUNT_OF(builds); at++) {
        const struct self_sample *samples = run_sampler(&aarch64, builds[at], "");
        expect_each(stacks_of(&aarch64, samples, copying(&aarch64, 4096), at == 1), THE_WORK FROM_THE_ROOT);
    }
}

/* `outer` never returns, so only a frame pointer leads on from there. */
Test(architectures, aarch64_code_without_unwind_tables) {
    static const char *const builds[] = {"", "-fomit-frame-pointer", "-mbranch-protection=pac-ret+leaf"};
    for (size_t at = 0; at < COUNT_OF(builds); at++) {
        const char *flags = kept(text_format("-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables %s", builds[at]));
        expect_each(stacks_of(&aarch64, run_sampler(&aarch64, flags, ""), copying(&aarch64, 4096), false),
                    at == 1 ? THE_WORK : THE_WORK " main");
    }
}

Test(architectures, through_a_trampoline_without_rules) {
    const struct machine_kind *kinds[] = {&aarch64, &x86_64};
    for (size_t at = 0; at < (architecture_of_host() == ARCHITECTURE_X86_64 ? 2 : 1); at++) {
        const struct self_sample *samples = run_sampler(kinds[at], "", "in-handler");
        expect_each(stacks_of(kinds[at], samples, copying(kinds[at], 16384), false),
                    THE_WORK " handler [^ ]+ interrupted!" FROM_THE_ROOT);
    }
}

Test(architectures, aarch64_frame_pointers_take_the_leafs_caller_from_the_link_register) {
    const struct self_sample *samples = run_sampler(&aarch64, "-mbranch-protection=pac-ret+leaf", "");
    uint64_t signatures = 0;
    for (size_t at = 0; at < SELF_SAMPLES; at++)
        signatures |= (samples[at].registers[LINK_REGISTER] | samples[at].chain[1] | samples[at].chain[2]) >> 48;
    cr_assert(signatures, "no return address is signed");
    struct perf_event_attr event = {.sample_type = PERF_SAMPLE_CALLCHAIN};
    ASSERT_MATCHES(stacks_of(&aarch64, samples, event, false), "(^|\n)leaf! outer main");
    event.sample_type |= PERF_SAMPLE_REGS_USER;
    event.sample_regs_user = UINT64_C(1) << LINK_REGISTER;
    /* Between pushing a frame record and pointing at it, a function's caller is in neither place that is sampled. */
    const char *stacks = stacks_of(&aarch64, samples, event, false);
    expect_each(stacks, "(" THE_WORK "|^middle!)" FROM_THE_ROOT);
    ASSERT_MATCHES(stacks, "(^|\n)middle! outer main");
}

Test(architectures, powerpc_chains_double_no_caller) {
    const struct self_sample *samples = run_sampler(&powerpc, "", "");
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        const char *stacks =
            stacks_of(&powerpc, samples, (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN}, big_endian);
        /* Between giving up its frame and reloading the link register, a function's caller is in no slot. */
        expect_each(stacks, "(" THE_WORK "|^middle!) main( __libc_start[a-z_]*)+$");
        ASSERT_MATCHES(stacks, "(^|\n)middle! outer main");
    }
}
