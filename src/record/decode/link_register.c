/* The leaf's callers in a frame-pointer chain, on architectures whose calls leave the return address in a register.
 * Only the unwind rules at the sampled address say whether it is still there. */
#include "record/decode/chains.h"

static const struct unwind_rule *rule_at(const struct chain *chain, uint64_t pc) {
    struct perf_decoder *decoder = chain->decoder;
    return unwinder_rule(decoder->unwinder, tracker_address(decoder->tracker, chain->process, pc, true));
}

static bool returns_into_function(const struct chain *chain, uint64_t return_address, uint64_t pc) {
    struct tracker *tracker = chain->decoder->tracker;
    uint32_t caller = tracker_address(tracker, chain->process, return_address, false);
    return unwinder_is_same_function(chain->decoder->unwinder, caller,
                                     tracker_address(tracker, chain->process, pc, true));
}

/* The kernel gives the link register, and then the return address that is saved in the second frame on the stack. It
 * may zero either for not being code, and the second for repeating the first. */
static size_t powerpc_callers(const struct chain *chain, struct chain_part *part, uint64_t pc, uint64_t callers[2]) {
    uint64_t link = reader_u64(&part->entries);
    uint64_t saved = reader_u64(&part->entries);
    const struct unwind_rule *rule = part->mode == PERF_RECORD_MISC_USER ? rule_at(chain, pc) : NULL;
    if (!rule || rule->kind != RULE_PLAIN) {
        saved = saved == link ? 0 : saved;
    } else if (!rule->cfa_offset) {
        /* The leaf has no frame, so the second is its caller's caller's. After an epilogue has given up the frame, the
         * register may still hold the return address of the leaf's last call. */
        if (rule->return_register == NO_REGISTER && link && returns_into_function(chain, link, pc))
            link = 0;
    } else if (rule->return_register != NO_REGISTER) {
        saved = 0; /* left there by an earlier callee of the caller */
    } else if (saved) {
        link = 0;
    }
    size_t count = 0;
    if (link)
        callers[count++] = link;
    if (saved)
        callers[count++] = saved;
    return count;
}

/* A function that has not pushed a frame record is missing its caller, which perf samples the register for. */
static size_t sampled_link(const struct chain *chain, const struct chain_part *part, const struct arch *arch,
                           uint64_t pc, uint64_t *caller) {
    const struct perf_sample *sample = chain->sample;
    if (part->mode != PERF_RECORD_MISC_USER || sample->register_abi != PERF_SAMPLE_REGS_ABI_64)
        return 0;
    struct registers registers = {.pc = pc};
    registers_from_perf(arch, chain->attributes->sample_regs_user, sample->registers, &registers);
    const struct unwind_rule *rule = rule_at(chain, pc);
    if (registers.pc != pc || rule->kind != RULE_PLAIN || !registers_know(&registers, rule->return_register))
        return 0;
    *caller = registers.values[rule->return_register] & ~arch->authentication_bits;
    struct reader ahead = part->entries;
    bool is_next = *caller == (reader_u64(&ahead) & ~arch->authentication_bits);
    return *caller && (!is_next || returns_into_function(chain, *caller, pc));
}

size_t chain_first_callers(const struct chain *chain, struct chain_part *part, uint64_t pc, uint64_t callers[2]) {
    const struct arch *arch = arch_of(chain->decoder->tracker->architecture);
    switch (arch->link_register) {
    case LINK_REGISTER_IN_CHAIN:
        return powerpc_callers(chain, part, pc, callers);
    case LINK_REGISTER_SAMPLED:
        return sampled_link(chain, part, arch, pc, callers);
    default:
        return 0;
    }
}
