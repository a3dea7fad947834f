/* perf_decoder_stack: makes one stack of a sample's own address, its callchain and its stack copy. */
#include "record/perf/decoder.h"

static bool is_marker(uint64_t entry) {
    return entry >= (uint64_t)PERF_CONTEXT_MAX;
}

/* The sample's own address comes first, and stands for the chain's first entry, which may have skidded past it. */
static void add_callchain(struct perf_decoder *decoder, const struct perf_source *source,
                          const struct perf_sample *sample, struct process *process, bool with_user_part) {
    struct tracker *tracker = decoder->tracker;
    struct process *context =
        (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER ? process : &tracker->kernel;
    if (context != process || with_user_part)
        ARRAY_PUSH(decoder->addresses, tracker_address(tracker, context, sample->ip, true));
    struct process *own_context = context;
    bool exact = true;
    size_t entries = 0;
    for (struct reader chain = sample->callchain; reader_left(&chain);) {
        uint64_t entry = reader_u64(&chain);
        if (is_marker(entry)) {
            context = entry == (uint64_t)PERF_CONTEXT_USER ? process : &tracker->kernel;
            exact = true;
            continue;
        }
        bool is_own = entries++ == 0 && context == own_context;
        if (entry && !is_own && (context != process || with_user_part))
            ARRAY_PUSH(decoder->addresses, tracker_address(tracker, context, entry, exact));
        exact = false;
    }
    uint16_t most = source->attributes.sample_max_stack ? source->attributes.sample_max_stack : PERF_MAX_STACK_DEPTH;
    if (with_user_part &&
        (entries >= most || (entries > 1 && tracker_is_unmapped(tracker, ARRAY_LAST(decoder->addresses)))))
        ARRAY_PUSH(decoder->addresses, ADDRESS_TRUNCATED);
}

static void add_unwound(struct perf_decoder *decoder, const struct perf_source *source,
                        const struct perf_sample *sample, struct process *process) {
    const struct arch *arch = arch_of(decoder->tracker->architecture);
    struct registers registers = {0};
    if (!registers_from_perf(arch, source->attributes.sample_regs_user, sample->registers, &registers)) {
        if (!decoder->addresses.count)
            ARRAY_PUSH(decoder->addresses, tracker_address(decoder->tracker, process, sample->ip, true));
        ARRAY_PUSH(decoder->addresses, ADDRESS_TRUNCATED);
        return;
    }
    bool in_user_space = decoder->addresses.count == 0;
    struct stack_copy stack = {sample->stack.bytes, registers.values[arch->stack_pointer],
                               sample->register_abi == PERF_SAMPLE_REGS_ABI_64 ? sample->stack.size : 0};
    enum unwind_end end = unwinder_walk(decoder->unwinder, process, arch, &registers, &stack, &decoder->addresses);
    decoder->out_of_copy += end == UNWIND_OUT_OF_COPY && sample->stack_is_full;
    if (in_user_space && sample->ip != registers.pc)
        decoder->addresses.items[0] = tracker_address(decoder->tracker, process, sample->ip, true);
}

void perf_decoder_stack(struct perf_decoder *decoder, const struct perf_source *source,
                        const struct perf_sample *sample, struct process *process) {
    bool has_copy = (source->attributes.sample_type & PERF_SAMPLE_STACK_USER) && sample->register_abi;
    decoder->addresses.count = 0;
    add_callchain(decoder, source, sample, process, !has_copy);
    if (has_copy)
        add_unwound(decoder, source, sample, process);
}
