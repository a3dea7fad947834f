#include "record/sampler/proc/snapshots.h"

#include "record/sampler/host/host.h"

enum {
    FETCH_BYTES = 1 << 18,
    FETCH_MARGIN_BYTES = 1 << 10, /* a frame's saved registers lie below its return address */
};

void snapshots_init(struct snapshots *snapshots, struct thread_poller *poller, const struct sampling *sampling,
                    struct truncations *truncations) {
    *snapshots = (struct snapshots){poller, sampling->unwinder, truncations, sampling->options->stack_bytes};
}

void snapshots_free(struct snapshots *snapshots) {
    map_free(&snapshots->frame_depths);
    ARRAY_FREE(snapshots->addresses);
    buffer_free(&snapshots->fetched);
}

struct blocked_thread {
    const struct polled_thread *thread;
    uint64_t timeslices;
    struct buffer *bytes;
};

static void fetch(struct stack_memory *stack, uint64_t address) {
    const struct blocked_thread *blocked = stack->context;
    stack->start = address - FETCH_MARGIN_BYTES;
    stack_read(blocked->thread->tid, stack->start, FETCH_BYTES, blocked->bytes);
    struct schedstat now;
    bool has_not_run = poller_read_schedstat(blocked->thread, &now) && now.timeslices == blocked->timeslices;
    stack->bytes = blocked->bytes->items;
    stack->size = has_not_run ? blocked->bytes->count : 0;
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
    struct registers registers = snapshot->copy.registers;
    struct stack_memory stack = stack_copy_memory(&snapshot->copy);
    stack.fetch = snapshot->blocked_at && !snapshots->fixed_bytes ? fetch : NULL;
    stack.context = &(struct blocked_thread){thread, snapshot->blocked_at, &snapshots->fetched};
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
    if (!snapshot->blocked_at)
        stack_extent_learn(&thread->extent, &snapshot->copy, snapshots->unwinder, end);
    const char *beyond_copy =
        snapshots->fixed_bytes ? BEYOND_CHOSEN_COPY : "are deeper than what could be read in time";
    truncations_add(snapshots->truncations, tracker->trace, truncation_of_walk(snapshots->unwinder, end, beyond_copy));
    return trace_add_addresses(tracker->trace, snapshots->addresses.items, snapshots->addresses.count);
}

void snapshots_add_sample(struct snapshots *snapshots, const struct polled_thread *thread, uint32_t stack,
                          struct tracked_sample sample) {
    struct tracker *tracker = snapshots->unwinder->tracker;
    snapshots->addresses.count = 0;
    for (; stack != NONE; stack = tracker->trace->stacks.items[stack].parent)
        ARRAY_PUSH(snapshots->addresses, tracker->trace->stacks.items[stack].address);
    tracker_add_sample(tracker, poller_task(snapshots->poller, thread), &sample, &snapshots->addresses);
}
