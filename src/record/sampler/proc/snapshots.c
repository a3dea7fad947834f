#include "record/sampler/proc/snapshots.h"

#include "record/sampler/host/host.h"

#include <sys/uio.h>

enum {
    USUAL_COPY_BYTES = 1 << 16,
    LARGEST_COPY_BYTES = 1 << 20,
};

void snapshots_init(struct snapshots *snapshots, struct thread_poller *poller, const struct sampling *sampling) {
    *snapshots = (struct snapshots){poller, sampling->unwinder, sampling->options->stack_bytes};
}

void snapshots_free(struct snapshots *snapshots) {
    map_free(&snapshots->frame_depths);
    ARRAY_FREE(snapshots->addresses);
}

void snapshots_copy_stack(const struct snapshots *snapshots, const struct polled_thread *thread,
                          struct snapshot *snapshot) {
    const struct arch *arch = arch_of(architecture_of_host());
    size_t size = snapshots->fixed_bytes ? LESSER(snapshots->fixed_bytes, LARGEST_COPY_BYTES)
                                         : GREATER(thread->stack_bytes, USUAL_COPY_BYTES);
    ARRAY_RESERVE(snapshot->stack, size);
    struct iovec ours = {snapshot->stack.items, size};
    struct iovec theirs = {.iov_len = size};
    memcpy(&theirs.iov_base, &snapshot->registers.values[arch->stack_pointer], sizeof theirs.iov_base);
    /* It copies up to the first page that is not mapped. */
    ssize_t got = snapshot->registers.known ? process_vm_readv(thread->tid, &ours, 1, &theirs, 1, 0) : 0;
    snapshot->stack.count = (size_t)GREATER(got, 0);
    snapshot->is_full = snapshot->stack.count == size;
}

static uint32_t read_frame_depth(struct unwinder *unwinder, uint32_t address) {
    const struct address *row = &unwinder->tracker->trace->addresses.items[address];
    const struct image *image = tracker_binary(unwinder->tracker, row->module).image;
    const struct fde *function = unwinder_fde(unwinder, address);
    size_t size = 0;
    const uint8_t *code = function ? image_bytes_at(image, function->start, &size) : NULL;
    uint64_t depth;
    bool known =
        code &&
        host_frame_depth(code, LESSER(size, function->end - function->start), row->value - function->start, &depth) &&
        depth < LARGEST_COPY_BYTES;
    return known ? (uint32_t)depth + 1 : 0;
}

/* /proc shows only a blocked thread's stack pointer and pc. If the walk has ended at a frame that goes by the frame
 * pointer, and no frame below saved that, then it is still in its register, and the function's code tells its value. */
static bool deduce_frame_pointer(struct snapshots *snapshots, const struct arch *arch, struct registers *registers) {
    uint64_t stack_pointer = registers->values[arch->stack_pointer];
    for (size_t at = 0; at + 1 < snapshots->addresses.count; at++) {
        uint32_t address = snapshots->addresses.items[at];
        const struct unwind_rule *rule = unwinder_rule(snapshots->unwinder, address);
        if (rule->kind != RULE_PLAIN)
            return false;
        if (rule->cfa_register == arch->stack_pointer) {
            stack_pointer += (uint64_t)(int64_t)rule->cfa_offset;
            continue;
        }
        if (rule->cfa_register != arch->frame_pointer || at + 2 != snapshots->addresses.count)
            return false;
        if (map_get(&snapshots->frame_depths, address) == NONE)
            map_put(&snapshots->frame_depths, address, read_frame_depth(snapshots->unwinder, address));
        uint32_t depth = map_get(&snapshots->frame_depths, address);
        registers->values[arch->frame_pointer] = stack_pointer + depth - 1;
        registers->known |= 1U << arch->frame_pointer;
        return depth != 0;
    }
    return false;
}

static enum unwind_end walk(struct snapshots *snapshots, struct polled_thread *thread,
                            const struct snapshot *snapshot) {
    const struct arch *arch = arch_of(architecture_of_host());
    struct process *process = poller_task(snapshots->poller, thread)->process;
    struct registers registers = snapshot->registers;
    struct stack_memory stack = {snapshot->stack.items, registers.values[arch->stack_pointer], snapshot->stack.count};
    index_array *addresses = &snapshots->addresses;
    addresses->count = 0;
    enum unwind_end end = unwinder_walk(snapshots->unwinder, process, arch, &registers, &stack, addresses);
    if (end != UNWIND_NO_RULES || registers.known >> arch->frame_pointer & 1 ||
        !deduce_frame_pointer(snapshots, arch, &registers))
        return end;
    size_t certain = addresses->count - 1;
    addresses->count = 0;
    end = unwinder_walk(snapshots->unwinder, process, arch, &registers, &stack, addresses);
    if (end != UNWIND_COMPLETE) { /* only a walk that reaches the root bears the deduction out */
        addresses->count = certain;
        ARRAY_PUSH(*addresses, ADDRESS_TRUNCATED);
    }
    return end;
}

uint32_t snapshots_unwind(struct snapshots *snapshots, struct polled_thread *thread, const struct snapshot *snapshot) {
    struct tracker *tracker = snapshots->unwinder->tracker;
    enum unwind_end end = walk(snapshots, thread, snapshot);
    bool is_lost = tracker_is_unmapped(tracker, snapshots->addresses.items[0]);
    if ((is_lost || end == UNWIND_NO_RULES) && poller_read_mappings(snapshots->poller, thread->process, is_lost))
        end = walk(snapshots, thread, snapshot);
    if (end == UNWIND_OUT_OF_COPY && snapshot->is_full)
        thread->stack_bytes = (uint32_t)LESSER(4 * snapshot->stack.count, LARGEST_COPY_BYTES);
    return trace_add_addresses(tracker->trace, snapshots->addresses.items, snapshots->addresses.count);
}

void snapshots_add_sample(struct snapshots *snapshots, const struct polled_thread *thread, uint32_t stack,
                          struct tracked_sample sample) {
    struct tracker *tracker = snapshots->unwinder->tracker;
    snapshots->addresses.count = 0;
    for (; stack != NONE; stack = tracker->trace->stacks.items[stack].parent)
        ARRAY_PUSH(snapshots->addresses, tracker->trace->stacks.items[stack].address);
    tracker_add_sample(tracker, poller_task(snapshots->poller, thread), sample, &snapshots->addresses);
}
