#include "record/sampler/proc/waits.h"

#include "core/base/clock.h"
#include "record/sampler/proc/wait_causes.h"
#include "sym/locate/files.h"

#define UNATTRIBUTED "[unattributed]"
#define UNKNOWN_HOLDER "[holder unknown]"

enum {
    SLICE_MILLISECONDS = 20,
    THREADS_A_MILLISECOND = 5,
    MOST_SLICES = 64,     /* for one span */
    MOST_NAMES = 1 << 16, /* a server may meet new peers for ever */
    SYSCALL_FIELDS = 9,
};

void waits_init(struct waits *waits, struct snapshots *snapshots, uint32_t event) {
    *waits = (struct waits){snapshots, event, {snapshots->poller}};
}

void waits_free(struct waits *waits) {
    futexes_free(&waits->futexes);
    buffer_free(&waits->snapshot.copy.bytes);
    map_free(&waits->address_of_name);
}

static struct trace *trace_of(const struct waits *waits) {
    return waits->snapshots->unwinder->tracker->trace;
}

static uint32_t address_named(struct waits *waits, const char *name) {
    uint32_t address = map_get(&waits->address_of_name, hash_text(name, 0));
    if (address != NONE)
        return address;
    struct trace *trace = trace_of(waits);
    uint32_t module = trace_add_module(trace, WAIT_MODULE_NAME, (struct module){.kind = MODULE_ANONYMOUS});
    /* A copy for each, since they are no places in memory. */
    address =
        trace_add_address(trace, (struct address){0, module, (uint32_t)waits->address_of_name.entries.count, true});
    trace_add_label(trace, (struct label){.address = address, .name = name});
    map_put(&waits->address_of_name, hash_text(name, 0), address);
    return address;
}

/* The line is "running"; or the call's number, its arguments unless that is -1, the stack pointer and the pc. */
static bool read_call(const struct polled_thread *thread, struct system_call *call, struct registers *registers) {
    const struct arch *arch = arch_of(architecture_of_host());
    OWNED char *line = file_read_line("/proc/%d/task/%d/syscall", thread->process->pid, thread->tid);
    uint64_t fields[SYSCALL_FIELDS] = {0};
    size_t count = 0;
    for (char *at = line; at && count < SYSCALL_FIELDS; at = strchr(at, ' '))
        fields[count++] = strtoull(at, &at, 0);
    if (count < 3)
        return false;
    *call = (struct system_call){(long)fields[0]};
    memcpy(call->arguments, &fields[1], sizeof call->arguments);
    *registers = (struct registers){.pc = fields[count - 1], .known = 1U << arch->stack_pointer};
    registers->values[arch->stack_pointer] = fields[count - 2];
    return registers->pc != 0;
}

static void name_cause(struct waits *waits, struct polled_thread *thread, struct system_call call) {
    struct wait_site *site = &thread->wait.site;
    const struct trace *trace = trace_of(waits);
    uint32_t module = trace->addresses.items[trace->stacks.items[site->stack].address].module;
    enum architecture architecture = trace->modules.items[module].architecture;
    if (call.number >= 0 && architecture != ARCHITECTURE_UNKNOWN && architecture != architecture_of_host())
        call.number = UNKNOWN_SYSTEM_CALL;
    OWNED char *name = wait_cause_describe(&waits->futexes, thread, &call, site);
    if (waits->address_of_name.entries.count >= MOST_NAMES &&
        map_get(&waits->address_of_name, hash_text(name, 0)) == NONE)
        name[strcspn(name, " ")] = '\0';
    site->cause = address_named(waits, name);
}

bool waits_find_site(struct waits *waits, struct polled_thread *thread) {
    struct snapshot *snapshot = &waits->snapshot;
    poller_read_mappings(waits->snapshots->poller, thread->process, false);
    for (int attempt = 0; attempt < 3; attempt++) {
        struct schedstat before;
        struct schedstat after;
        struct system_call call;
        if (!poller_read_schedstat(thread, &before) || !read_call(thread, &call, &snapshot->copy.registers))
            return false;
        uint64_t now = clock_now();
        stack_copy_take(&snapshot->copy, thread->tid, &(struct stack_extent){0}, waits->snapshots->fixed_bytes);
        if (!poller_read_schedstat(thread, &after))
            return false;
        if (after.timeslices != before.timeslices) /* it ran while we copied */
            continue;
        thread->schedstat = after;
        thread->wait.seen_at = now;
        thread->wait.timeslices = snapshot->blocked_at = after.timeslices;
        thread->wait.site = wait_site_at(snapshots_unwind(waits->snapshots, thread, snapshot));
        name_cause(waits, thread, call);
        return true;
    }
    return false;
}

bool waits_still_lasts(const struct polled_thread *thread) {
    struct schedstat now;
    return read_call(thread, &(struct system_call){0}, &(struct registers){0}) && poller_read_schedstat(thread, &now) &&
           now.timeslices == thread->wait.timeslices;
}

uint64_t waits_slice(const struct waits *waits) {
    return GREATER(SLICE_MILLISECONDS, waits->snapshots->poller->threads.count / THREADS_A_MILLISECOND) * MILLISECOND;
}

static struct wait wait_at(struct waits *waits, const struct wait_site *site, uint32_t stack) {
    struct trace *trace = trace_of(waits);
    if (site->cause == NONE) {
        uint32_t named =
            site->stack == NONE ? stack : trace_add_stack(trace, stack, address_named(waits, UNATTRIBUTED));
        return (struct wait){WAIT_UNKNOWN, {named, stack, named}};
    }
    uint32_t blamed = site->holder != NONE ? site->holder : stack;
    if (site->kind == WAIT_LOCK && site->holder == NONE)
        blamed = trace_add_stack(trace, stack, address_named(waits, UNKNOWN_HOLDER));
    struct wait wait = {site->kind, {[CHARGE_TO_HOLDER - 1] = blamed}};
    wait.stacks[CHARGE_TO_WAIT - 1] = trace_add_stack(trace, stack, site->cause);
    wait.stacks[CHARGE_FLAGS - 1] = trace_add_stack(trace, blamed, site->cause);
    return wait;
}

void waits_pay(struct waits *waits, const struct polled_thread *thread, const struct wait_site *site,
               const struct wait_span *span) {
    uint64_t end = span->end;
    for (enum run_state state = STATE_RUNNING; state < STATE_COUNT; state++) { /* backwards in time */
        uint64_t left = span->of[state];
        if (!left)
            continue;
        uint32_t stack = site->stack;
        if (stack == NONE)
            stack = trace_add_stack(trace_of(waits), NONE, address_named(waits, UNATTRIBUTED));
        struct tracked_sample sample = {waits->event, state};
        if (state == STATE_BLOCKED)
            sample.wait = wait_at(waits, site, stack);
        for (uint64_t slices = LESSER(GREATER(left / waits_slice(waits), 1), MOST_SLICES); slices; slices--) {
            sample.weight = left / slices;
            left -= sample.weight;
            sample.time = end - left;
            snapshots_add_sample(waits->snapshots, thread, stack, sample);
        }
        end -= span->of[state];
    }
}

void waits_pay_at(struct waits *waits, const struct polled_thread *thread, uint32_t stack, enum run_state state,
                  uint64_t end, uint64_t length) {
    struct wait_site site = wait_site_at(stack);
    struct wait_span span = {end};
    span.of[state] = length;
    waits_pay(waits, thread, &site, &span);
}

struct payee {
    struct waits *waits;
    const struct polled_thread *thread;
};

static void pay_share(void *context, const struct wait_site *site, const struct wait_span *span) {
    const struct payee *payee = context;
    waits_pay(payee->waits, payee->thread, site, span);
}

void waits_share_unseen(struct waits *waits, struct polled_thread *thread, uint64_t now, bool is_last) {
    imputation_share(&thread->wait.unseen, now, is_last, pay_share, &(struct payee){waits, thread});
}
