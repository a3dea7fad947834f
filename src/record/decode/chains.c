/* perf_decoder_stack: makes one stack of a sample's own address, its callchain, and its stack copy or branches. */
#include "record/decode/chains.h"

#include "sym/kernel/kernel.h"

enum {
    LONGEST_CALL_BYTES = 8,
};

static bool is_marker(uint64_t entry) {
    return entry >= (uint64_t)PERF_CONTEXT_MAX;
}

static uint16_t mode_of_marker(uint64_t marker) {
    switch (marker) {
    case PERF_CONTEXT_USER:
        return PERF_RECORD_MISC_USER;
    case PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case PERF_CONTEXT_HV:
        return PERF_RECORD_MISC_HYPERVISOR;
    case PERF_CONTEXT_GUEST:
    case PERF_CONTEXT_GUEST_KERNEL:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    case PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_USER;
    default:
        return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
}

static inline uint64_t entry_at(struct reader entries, size_t at) {
    uint64_t entry;
    memcpy(&entry, entries.bytes + at, sizeof entry);
    return entries.swap ? __builtin_bswap64(entry) : entry;
}

/* Entries before any marker keep the mode that `part` had. */
static inline bool next_part(struct reader *callchain, struct chain_part *part) {
    struct reader whole = *callchain;
    for (; whole.at < whole.size && is_marker(entry_at(whole, whole.at)); whole.at += 8)
        part->mode = mode_of_marker(entry_at(whole, whole.at));
    size_t end = whole.at;
    while (end < whole.size && !is_marker(entry_at(whole, end)))
        end += 8;
    part->entries = (struct reader){whole.bytes, end, whole.at, whole.swap};
    callchain->at = end;
    return end > whole.at;
}

static uint32_t foreign_address(struct tracker *tracker, uint16_t mode, uint64_t ip, bool exact) {
    static const char *const names[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
        [PERF_RECORD_MISC_HYPERVISOR] = HYPERVISOR_MODULE_NAME,
        [PERF_RECORD_MISC_GUEST_KERNEL] = GUEST_KERNEL_MODULE_NAME,
        [PERF_RECORD_MISC_GUEST_USER] = GUEST_USER_MODULE_NAME,
    };
    struct module row = {.kind = MODULE_KERNEL, .architecture = tracker->architecture};
    uint32_t module = names[mode] ? trace_add_module(tracker->trace, names[mode], row) : MODULE_OF_UNMAPPED;
    return trace_add_address(tracker->trace, (struct address){ip, module, 0, exact});
}

/* NULL for a guest or the hypervisor. */
static struct process *space_of(const struct chain *chain, uint16_t mode) {
    if (mode == PERF_RECORD_MISC_KERNEL)
        return &chain->decoder->tracker->kernel;
    return mode == PERF_RECORD_MISC_USER ? chain->process : NULL;
}

static void add(const struct chain *chain, uint16_t mode, uint64_t ip, bool exact) {
    struct tracker *tracker = chain->decoder->tracker;
    struct process *space = space_of(chain, mode);
    ARRAY_PUSH(chain->decoder->addresses,
               space ? tracker_address(tracker, space, ip, exact) : foreign_address(tracker, mode, ip, exact));
}

static void add_callers(const struct chain *chain, struct chain_part *part, uint64_t pc) {
    uint64_t callers[2];
    size_t count = chain_first_callers(chain, part, pc, callers);
    for (size_t at = 0; at < count; at++)
        add(chain, part->mode, callers[at], false);

    struct tracker *tracker = chain->decoder->tracker;
    struct process *space = space_of(chain, part->mode);
    uint64_t mask = space == chain->process ? ~arch_of(tracker->architecture)->authentication_bits : UINT64_MAX;
    struct reader entries = part->entries;
    index_array *addresses = &chain->decoder->addresses;
    ARRAY_RESERVE(*addresses, addresses->count + reader_left(&entries) / 8);
    uint32_t *next = addresses->items + addresses->count;
    for (size_t at = entries.at; at < entries.size; at += 8) {
        uint64_t ip = entry_at(entries, at) & mask;
        if (ip)
            *next++ =
                space ? tracker_address(tracker, space, ip, false) : foreign_address(tracker, part->mode, ip, false);
    }
    addresses->count = (size_t)(next - addresses->items);
}

/* A precise event's address is from a little before its chain was taken. If it is a call that had been made by then,
 * the chain has that frame again. */
static void drop_skidded_call(struct perf_decoder *decoder) {
    index_array *addresses = &decoder->addresses;
    if (addresses->count < 2)
        return;
    const struct address *own = &decoder->tracker->trace->addresses.items[addresses->items[0]];
    const struct address *next = &decoder->tracker->trace->addresses.items[addresses->items[1]];
    if (!next->exact && next->module == own->module && next->value - own->value - 1 < LONGEST_CALL_BYTES)
        memmove(addresses->items + 1, addresses->items + 2, (--addresses->count - 1) * sizeof *addresses->items);
}

/* Kernels that take no limit from the event stop at 127, and the older of them count markers too. */
static bool is_at_depth_limit(const struct chain *chain, size_t entries) {
    if (chain->attributes->sample_max_stack)
        return entries >= chain->attributes->sample_max_stack;
    return entries == PERF_MAX_STACK_DEPTH || chain->sample->callchain.size / 8 == PERF_MAX_STACK_DEPTH;
}

enum user_callers {
    CALLERS_IN_CHAIN,
    CALLERS_IN_BRANCHES,
    CALLERS_IN_COPY,
};

/* The sample's own address has been added, and stands for the first entry of its mode. Returns whether the stack has
 * come to user space. */
static bool add_callchain(const struct chain *chain, uint16_t own_mode, enum user_callers user_callers) {
    struct perf_decoder *decoder = chain->decoder;
    bool in_user_space = own_mode == PERF_RECORD_MISC_USER;
    bool is_first = true;
    size_t entries = 0;
    struct chain_part part = {own_mode};
    for (struct reader callchain = chain->sample->callchain; next_part(&callchain, &part);) {
        entries += reader_left(&part.entries) / 8;
        bool is_user = part.mode == PERF_RECORD_MISC_USER;
        if (is_user && (user_callers == CALLERS_IN_COPY || (user_callers == CALLERS_IN_BRANCHES && in_user_space)))
            continue;
        if (in_user_space && part.mode == PERF_RECORD_MISC_KERNEL)
            continue; /* the interrupt skidded into the kernel */
        uint64_t pc = reader_u64(&part.entries);
        bool is_own = is_first && part.mode == own_mode;
        if (pc && !is_own)
            add(chain, part.mode, pc, true);
        if (!is_user || user_callers == CALLERS_IN_CHAIN)
            add_callers(chain, &part, pc);
        if (is_own && pc != chain->sample->ip)
            drop_skidded_call(decoder);
        in_user_space |= is_user;
        is_first = false;
    }
    if (user_callers == CALLERS_IN_CHAIN &&
        (is_at_depth_limit(chain, entries) ||
         (decoder->addresses.count > 1 && tracker_is_unmapped(decoder->tracker, ARRAY_LAST(decoder->addresses)))))
        ARRAY_PUSH(decoder->addresses, ADDRESS_TRUNCATED);
    return in_user_space;
}

static void add_unwound(const struct chain *chain, bool in_user_space) {
    struct perf_decoder *decoder = chain->decoder;
    const struct perf_sample *sample = chain->sample;
    const struct arch *arch = arch_of(decoder->tracker->architecture);
    struct registers registers = {0};
    if (!registers_from_perf(arch, chain->attributes->sample_regs_user, sample->registers, &registers)) {
        ARRAY_PUSH(decoder->addresses, ADDRESS_TRUNCATED);
        return;
    }
    /* In the middle of an exec the registers are still those of the program that is gone. */
    if (!in_user_space && !sample->stack.size && !tracker_is_mapped(chain->process, registers.pc))
        return;
    uint32_t own = decoder->addresses.items[0];
    if (in_user_space)
        decoder->addresses.count = 0;
    if (sample->register_abi == PERF_SAMPLE_REGS_ABI_64 || arch->narrow) {
        struct stack_memory stack = {sample->stack.bytes, registers.values[arch->stack_pointer], sample->stack.size,
                                     sample->stack.swap};
        enum unwind_end end =
            unwinder_walk(decoder->unwinder, chain->process, arch, &registers, &stack, &decoder->addresses);
        decoder->truncation =
            truncation_of_walk(decoder->unwinder, end, sample->stack.size ? decoder->beyond_copy : NO_USER_STACK);
        decoder->out_of_copy += end == UNWIND_OUT_OF_COPY && sample->stack_is_full;
    } else {
        add(chain, PERF_RECORD_MISC_USER, registers.pc, true);
        ARRAY_PUSH(decoder->addresses, ADDRESS_TRUNCATED);
    }
    if (in_user_space && sample->ip != registers.pc) {
        decoder->addresses.items[0] = own;
        drop_skidded_call(decoder);
    }
}

/* Most frame-pointer samples are of user code whose callers have been met, and need none of add_callchain's care. */
static bool add_familiar_chain(const struct chain *chain) {
    struct tracker *tracker = chain->decoder->tracker;
    struct reader entries = chain->sample->callchain;
    size_t count = entries.size / 8 - 1;
    if (entries.size < 16 || entries.swap || entry_at(entries, 0) != PERF_CONTEXT_USER ||
        entry_at(entries, 8) != chain->sample->ip || is_at_depth_limit(chain, count) ||
        arch_of(tracker->architecture)->link_register)
        return false;
    index_array *addresses = &chain->decoder->addresses;
    ARRAY_RESERVE(*addresses, count);
    __builtin_prefetch(tracker_cache_slot(tracker, chain->sample->ip, tracker_cache_tag(chain->process, true)));
    if (!tracker_cached_callers(tracker, chain->process, entries.bytes + 16, count - 1, addresses->items + 1))
        return false;
    addresses->items[0] = tracker_address(tracker, chain->process, chain->sample->ip, true);
    addresses->count = count;
    return true;
}

static uint16_t mode_of_sample(const struct perf_sample *sample) {
    uint16_t mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
        return sample->ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    return mode;
}

void perf_decoder_stack(struct perf_decoder *decoder, const struct perf_source *source,
                        const struct perf_sample *sample, struct process *process) {
    struct chain chain = {decoder, &source->attributes, sample, process};
    uint16_t mode = mode_of_sample(sample);
    decoder->addresses.count = 0;
    decoder->truncation.cause = NULL;
    if (mode == PERF_RECORD_MISC_USER && !sample->register_abi && !perf_has_call_stack_branches(chain.attributes) &&
        add_familiar_chain(&chain))
        return;
    add(&chain, mode, sample->ip, true);
    if (perf_has_stack_copies(chain.attributes) && sample->register_abi) {
        add_callchain(&chain, mode, CALLERS_IN_COPY);
        add_unwound(&chain, mode == PERF_RECORD_MISC_USER);
    } else if (!perf_has_call_stack_branches(chain.attributes)) {
        add_callchain(&chain, mode, CALLERS_IN_CHAIN);
    } else if (add_callchain(&chain, mode, CALLERS_IN_BRANCHES)) {
        chain_add_call_sites(&chain);
    }
}
