#include "record/sampler/proc/waits.h"

#include "core/base/clock.h"
#include "sym/locate/files.h"

#include <errno.h>

enum {
    /* A long wait enters the trace in slices, which are longer where there are many threads. */
    SLICE_MILLISECONDS = 20,
    THREADS_A_MILLISECOND = 5,
    /* Samples and the scheduler's totals may be this far apart for no reason but their own lag. */
    CPU_SLACK_MILLISECONDS = 12,
};

void waits_free(struct waits *waits) {
    buffer_free(&waits->snapshot.copy.bytes);
}

void waits_note_sample(struct waits *waits, int32_t tid, uint32_t stack, uint64_t weight) {
    struct polled_thread *thread = poller_find(waits->snapshots->poller, tid);
    if (!thread)
        return;
    thread->wait.running_stack = stack == NONE ? thread->wait.running_stack : stack;
    thread->wait.unsampled_cpu -= (int64_t)weight;
}

static uint32_t unknown_stack(const struct waits *waits) {
    return trace_add_stack(waits->snapshots->unwinder->tracker->trace, NONE, ADDRESS_TRUNCATED);
}

static void pay(struct waits *waits, const struct polled_thread *thread, uint32_t stack, bool off_cpu, uint64_t *owed) {
    if (*owed)
        snapshots_add_sample(waits->snapshots, thread, stack == NONE ? unknown_stack(waits) : stack,
                             (struct tracked_sample){waits->event, off_cpu, thread->polled_at, *owed});
    *owed = 0;
}

/* The line is "running", or ends in the stack pointer and the pc. NONE if the thread is not blocked any more. */
static uint32_t read_blocked_stack(struct waits *waits, struct polled_thread *thread) {
    const struct arch *arch = arch_of(architecture_of_host());
    struct snapshot *snapshot = &waits->snapshot;
    poller_read_mappings(waits->snapshots->poller, thread->process, false);
    for (int attempt = 0; attempt < 3; attempt++) {
        struct schedstat before;
        struct schedstat after;
        if (!poller_read_schedstat(thread, &before))
            return NONE;
        OWNED char *line = file_read_line("/proc/%d/task/%d/syscall", thread->process->pid, thread->tid);
        if (!line)
            return errno == EPERM || errno == EACCES ? unknown_stack(waits) : NONE;
        char *pc = strrchr(line, ' ');
        const char *stack_pointer = pc ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
        if (!stack_pointer)
            return NONE;
        struct registers *registers = &snapshot->copy.registers;
        *registers = (struct registers){.pc = strtoull(pc, NULL, 16), .known = 1U << arch->stack_pointer};
        registers->values[arch->stack_pointer] = strtoull(stack_pointer, NULL, 16);
        stack_copy_take(&snapshot->copy, thread->tid, &(struct stack_extent){0}, waits->snapshots->fixed_bytes);
        if (!registers->pc || !poller_read_schedstat(thread, &after))
            return NONE;
        snapshot->blocked_at = after.timeslices;
        if (after.timeslices == before.timeslices) /* else it ran while we copied */
            return snapshots_unwind(waits->snapshots, thread, snapshot);
    }
    return unknown_stack(waits);
}

static uint64_t excess(uint64_t value, uint64_t other) {
    return value > other ? value - other : 0;
}

static void account_kernel_time(struct waits *waits, struct polled_thread *thread, uint64_t cpu, bool is_last) {
    struct wait_account *account = &thread->wait;
    int64_t slack = (int64_t)GREATER(CPU_SLACK_MILLISECONDS * MILLISECOND, 2 * waits->snapshots->poller->interval);
    account->unsampled_cpu = GREATER(account->unsampled_cpu + (int64_t)cpu, -2 * slack);
    if (account->unsampled_cpu < (is_last ? slack / 4 : slack))
        return;
    uint64_t owed = (uint64_t)account->unsampled_cpu;
    account->unsampled_cpu = 0;
    pay(waits, thread, NONE, false, &owed);
}

/* The time from one poll to the next goes to the wait that the first one saw. So each wait gets its true share on
 * average, however short it is, which would not be so if unseen waits were added to seen ones. Only when a poll comes
 * late do the scheduler's totals say better how long the thread was away. */
static void account_thread(struct waits *waits, struct polled_thread *thread, bool is_last) {
    const struct thread_poller *poller = waits->snapshots->poller;
    struct wait_account *account = &thread->wait;
    uint64_t elapsed = thread->polled_at - account->settled_at;
    uint64_t cpu = excess(thread->schedstat.cpu, account->settled.cpu);
    uint64_t queued = excess(thread->schedstat.queued, account->settled.queued);
    bool is_late = elapsed > 2 * poller->interval;
    bool was_blocked = account->blocked_stack != NONE;
    account->settled_at = thread->polled_at;
    account->settled = thread->schedstat;
    is_last |= thread->state >= THREAD_ZOMBIE;

    if (was_blocked)
        account->blocked += is_late ? excess(elapsed, cpu) : elapsed;
    else
        account->preempted += queued;
    uint64_t slice = GREATER(SLICE_MILLISECONDS, poller->threads.count / THREADS_A_MILLISECOND) * MILLISECOND;
    if (thread->has_run || is_last || account->blocked >= slice)
        pay(waits, thread, account->blocked_stack, true, &account->blocked);
    if (is_last || (account->running_stack != NONE && account->preempted >= MILLISECOND))
        pay(waits, thread, account->running_stack, true, &account->preempted);
    if (waits->kernel_is_unsampled)
        account_kernel_time(waits, thread, cpu, is_last);

    if (thread->state != THREAD_BLOCKED)
        account->blocked_stack = NONE;
    else if (thread->has_run || !was_blocked)
        account->blocked_stack = read_blocked_stack(waits, thread);
    if (!was_blocked && account->blocked_stack != NONE && is_late)
        account->blocked = excess(elapsed, cpu + queued);
    if (is_last)
        pay(waits, thread, account->blocked_stack, true, &account->blocked);
}

void waits_account(struct waits *waits) {
    const struct thread_poller *poller = waits->snapshots->poller;
    ARRAY_EACH (thread, poller->threads)
        if ((*thread)->polled_at == poller->polled_at)
            account_thread(waits, *thread, false);
}

void waits_finish(struct waits *waits) {
    struct thread_poller *poller = waits->snapshots->poller;
    poller_poll(poller, true);
    ARRAY_EACH (thread, poller->threads)
        account_thread(waits, *thread, true);
}
