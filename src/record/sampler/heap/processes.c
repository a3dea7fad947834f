#include "record/sampler/heap/processes.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/limits.h"
#include "record/process/proc_maps.h"

#include <errno.h>
#include <signal.h>

enum {
    RELISTING_MILLISECONDS = 100,
};

void heap_processes_init(struct heap_processes *processes, const struct sampling *sampling) {
    struct tracker *tracker = sampling->unwinder->tracker;
    *processes = (struct heap_processes){*sampling, .ledgers = {tracker, .random = clock_now()},
                                         .awaited = {sampling->trace}, .allocator = {tracker}};
    tracker->source.describe = NULL; /* /proc may show a later program by now */
}

static void end_process(struct heap_processes *processes, int32_t pid, uint64_t time) {
    uint32_t at = map_get(&processes->by_pid, (uint32_t)pid);
    if (at == NONE)
        return;
    struct heap_process *process = &processes->each.items[at];
    ledger_close(&process->ledger, time);
    buffer_free(&process->listing);
    map_free(&process->mapped_lines);
    *process = processes->each.items[--processes->each.count];
    map_put(&processes->by_pid, (uint32_t)process->ledger.pid, at);
    map_remove(&processes->by_pid, (uint32_t)pid);
    tracker_exit(processes->ledgers.tracker, pid);
}

void heap_processes_free(struct heap_processes *processes) {
    while (processes->each.count)
        end_process(processes, processes->each.items[0].ledger.pid, 0);
    ledgers_tell_size(&processes->ledgers, UINT64_MAX);
    ARRAY_FREE(processes->each);
    ARRAY_FREE(processes->addresses);
    map_free(&processes->by_pid);
    ledgers_free(&processes->ledgers);
    awaited_free(&processes->awaited);
    allocator_frames_free(&processes->allocator);
    truncations_free(&processes->truncations);
}

static void begin_process(struct heap_processes *processes, const struct heap_record *record) {
    end_process(processes, record->pid, record->time);
    tracker_exec(processes->ledgers.tracker, record->pid, record->pid);
    map_put(&processes->by_pid, (uint32_t)record->pid,
            ARRAY_PUSH(processes->each, {.ledger = {&processes->ledgers, record->pid}}));
    awaited_arrive(&processes->awaited, record->pid, record->time);
}

/* Frees them. A listing whose first code is not the one that we know is of a later program. */
static void take_mappings(struct heap_processes *processes, struct heap_process *process, struct proc_maps maps) {
    struct tracker *tracker = processes->ledgers.tracker;
    int32_t pid = process->ledger.pid;
    SCOPED(map_free) struct map lines = {0};
    ARRAY_EACH (line, maps.lines) {
        if (!line->executable)
            continue;
        uint64_t hash = hash_text(line->text, 0);
        if (!lines.entries.count && maps.tid && process->first_line && process->first_line != hash)
            break;
        if (map_get(&process->mapped_lines, hash) == NONE)
            tracker_map(tracker, pid, line->report);
        if (!process->first_line) {
            uint32_t start =
                tracker_address(tracker, tracker_task(tracker, pid, pid)->process, line->report.start, true);
            allocator_frames_check_program(&processes->allocator, tracker->trace->addresses.items[start].module);
        }
        process->first_line = lines.entries.count ? process->first_line : hash;
        map_put(&lines, hash, 0);
    }
    if (lines.entries.count)
        SWAP(lines, process->mapped_lines);
    proc_maps_free(&maps);
}

static void take_listing(struct heap_processes *processes, struct heap_process *process, uint64_t piece,
                         const void *text, size_t size) {
    if (!piece || process->listing.count > LIMIT_RECORD_BYTES)
        process->listing.count = 0;
    if (size)
        buffer_add(&process->listing, text, size);
    else
        take_mappings(processes, process, proc_maps_parse(buffer_take_text(&process->listing)));
}

static enum unwind_end walk(struct heap_processes *processes, int32_t pid, const struct heap_allocation *allocation,
                            const void *copy, size_t size) {
    const struct arch *arch = arch_of(architecture_of_host());
    struct stack_memory stack = {copy, allocation->registers.values[arch->stack_pointer], size};
    processes->addresses.count = 0;
    return unwinder_walk(processes->sampling.unwinder, tracker_task(processes->ledgers.tracker, pid, pid)->process,
                         arch, &allocation->registers, &stack, &processes->addresses);
}

/* The library tells of what the loader maps, but not of generated code. */
static uint32_t unwind(struct heap_processes *processes, struct heap_process *process,
                       const struct heap_allocation *allocation, const void *copy, size_t size) {
    int32_t pid = process->ledger.pid;
    enum unwind_end end = walk(processes, pid, allocation, copy, size);
    if (end == UNWIND_NO_RULES && clock_now() >= process->listed_at + RELISTING_MILLISECONDS * MILLISECOND) {
        take_mappings(processes, process, proc_maps_read(pid));
        process->listed_at = clock_now();
        end = walk(processes, pid, allocation, copy, size);
    }
    const char *cause = "are deeper than --heap copies: 8 MiB of a thread's stack, and 128 KiB of a fiber's";
    if (allocation->is_cut)
        cause = "are of threads whose stacks could not be copied, since a seccomp filter refuses process_vm_readv";
    else if (processes->sampling.options->stack_bytes)
        cause = BEYOND_CHOSEN_COPY;
    struct trace *trace = processes->sampling.trace;
    truncations_add(&processes->truncations, trace, truncation_of_walk(processes->sampling.unwinder, end, cause));
    size_t own = allocator_frames_count(&processes->allocator, &processes->addresses);
    return trace_add_addresses(trace, processes->addresses.items + own, processes->addresses.count - own);
}

static void take_allocation(struct heap_processes *processes, struct heap_process *process,
                            const struct heap_record *record, const uint8_t *body, size_t size) {
    struct heap_allocation allocation;
    if (size < sizeof allocation)
        return;
    memcpy(&allocation, body, sizeof allocation);
    allocation.thread_name[sizeof allocation.thread_name - 1] = 0;
    processes->ledgers.tracker->now = record->time;
    uint32_t stack = unwind(processes, process, &allocation, body + sizeof allocation, size - sizeof allocation);
    ledger_allocate(&process->ledger,
                    &(struct sampled_allocation){record->time, record->value, GREATER(allocation.interval, 1), stack,
                                                 record->tid, allocation.thread_name});
    if (!process->has_allocated && ++processes->allocating == 2)
        trace_notice(processes->sampling.trace,
                     "peak-bytes and live-bytes add up several programs, each at its own peak "
                     "and end. For one of them, use --comms or --pid.");
    process->has_allocated = true;
}

static void take_exec(struct heap_processes *processes, const struct heap_record *record, const void *body) {
    struct heap_exec exec;
    memcpy(&exec, body, sizeof exec);
    exec.path[sizeof exec.path - 1] = 0;
    awaited_add(&processes->awaited,
                (struct awaited_program){record->pid, record->time, exec.keeps_variables, exec.path}, record->value);
}

void heap_processes_take(struct heap_processes *processes, const struct heap_record *record, const void *body) {
    size_t size = record->size - sizeof *record;
    uint32_t known = map_get(&processes->by_pid, (uint32_t)record->pid);
    struct heap_process *process = known == NONE ? NULL : &processes->each.items[known];
    if (record->kind == HEAP_PROCESS && record->pid > 0)
        begin_process(processes, record);
    else if (record->kind == HEAP_EXEC && size == sizeof(struct heap_exec))
        take_exec(processes, record, body);
    else if (record->kind == HEAP_EXEC_FAILED)
        awaited_cancel(&processes->awaited, record->pid);
    else if (record->kind == HEAP_MAPPINGS && process)
        take_listing(processes, process, record->value, body, size);
    else if (record->kind == HEAP_FREE && process)
        ledger_release(&process->ledger, record->value, record->time);
    else if (record->kind == HEAP_ALLOCATION && process)
        take_allocation(processes, process, record, body, size);
    else if (record->kind == HEAP_ALLOCATION)
        processes->sampling.trace->lost++;
}

static void add_if_ended(index_array *ended, int32_t pid) {
    if (pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH))
        ARRAY_PUSH(*ended, (uint32_t)pid);
}

index_array heap_processes_find_ended(const struct heap_processes *processes) {
    index_array ended = {0};
    ARRAY_EACH (process, processes->each)
        add_if_ended(&ended, process->ledger.pid);
    ARRAY_EACH (program, processes->awaited.each)
        add_if_ended(&ended, program->pid);
    return ended;
}

void heap_processes_tell(struct heap_processes *processes, const index_array *ended, uint64_t deadline) {
    uint64_t now = clock_now();
    awaited_give_up(&processes->awaited, ended, deadline);
    ARRAY_EACH (pid, *ended)
        end_process(processes, (int32_t)*pid, now);
    ARRAY_EACH (process, processes->each)
        ledger_tell(&process->ledger);
    ledgers_tell_size(&processes->ledgers, now);
}
