/* The tracker's processes and threads. Their mappings are in tracker_maps.c, and the addresses in those in
 * tracker_addresses.c. */
#include "record/process/tracker.h"

#include "core/base/text.h"

enum {
    FEWEST_RENEWED_ROWS = 2048,
};

static void empty_process(struct process *process) {
    jit_finish(process->jit);
    process->jit = NULL;
    process->jit_module = NONE;
    process->runtime = RUNTIME_UNKNOWN;
    address_space_free(&process->mappings);
    process->program.path = NULL;
    map_free(&process->failed_searches);
    ARRAY_FREE(process->load_biases);
    intern_free(&process->load_bias_table);
    map_free(&process->copies_of_module);
}

static void renew(struct tracker *tracker, struct process *process) {
    empty_process(process);
    process->space = tracker->next_space++;
    process->epoch = ++tracker->next_epoch;
}

void tracker_init(struct tracker *tracker, struct trace *trace, struct binaries *binaries,
                  enum architecture architecture) {
    *tracker = (struct tracker){.trace = trace, .binaries = binaries, .architecture = architecture};
    tracker->cache = memory_zeroed(ADDRESS_CACHE_SLOTS, sizeof *tracker->cache);
    renew(tracker, &tracker->kernel);
}

static void free_task(struct task *task) {
    free(task->name);
    free(task);
}

void tracker_free(struct tracker *tracker) {
    if (tracker->interner)
        stack_interner_finish(tracker->interner, tracker->trace);
    ARRAY_EACH (process, tracker->processes) {
        empty_process(*process);
        free(*process);
    }
    ARRAY_EACH (task, tracker->tasks)
        free_task(*task);
    empty_process(&tracker->kernel);
    runtime_tally_finish(&tracker->runtime_tally, tracker->trace);
    ARRAY_FREE(tracker->processes);
    ARRAY_FREE(tracker->tasks);
    map_free(&tracker->process_of_pid);
    map_free(&tracker->task_of_tid);
    pool_free(&tracker->paths);
    free(tracker->cache);
}

static struct task *find_task(const struct tracker *tracker, int32_t tid) {
    uint32_t at = map_get(&tracker->task_of_tid, (uint32_t)tid);
    return at == NONE ? NULL : tracker->tasks.items[at];
}

static void remove_process(struct tracker *tracker, struct process *process) {
    uint32_t at = map_get(&tracker->process_of_pid, (uint32_t)process->pid);
    struct process *moved = tracker->processes.items[at] = tracker->processes.items[--tracker->processes.count];
    map_put(&tracker->process_of_pid, (uint32_t)moved->pid, at);
    map_remove(&tracker->process_of_pid, (uint32_t)process->pid);
    empty_process(process);
    free(process);
}

static void remove_task(struct tracker *tracker, struct task *task) {
    uint32_t at = map_get(&tracker->task_of_tid, (uint32_t)task->tid);
    struct task *moved = tracker->tasks.items[at] = tracker->tasks.items[--tracker->tasks.count];
    map_put(&tracker->task_of_tid, (uint32_t)moved->tid, at);
    map_remove(&tracker->task_of_tid, (uint32_t)task->tid);
    tracker->recent_tasks[(uint32_t)task->tid % RECENT_TASKS] = NULL;
    if (--task->process->task_count == 0)
        remove_process(tracker, task->process);
    free_task(task);
}

/* Replaces any earlier thread of this tid. */
static struct task *add_task(struct tracker *tracker, int32_t pid, int32_t tid) {
    uint32_t at = map_get(&tracker->process_of_pid, (uint32_t)pid);
    if (at == NONE) {
        map_put(&tracker->process_of_pid, (uint32_t)pid,
                at = ARRAY_PUSH(tracker->processes, memory_zeroed(1, sizeof(struct process))));
        tracker->processes.items[at]->pid = pid;
        renew(tracker, tracker->processes.items[at]);
    }
    struct task *task = memory_zeroed(1, sizeof *task);
    *task = (struct task){.tid = tid, .process = tracker->processes.items[at], .thread = NONE, .track = NONE};
    task->process->task_count++;
    if (find_task(tracker, tid))
        remove_task(tracker, find_task(tracker, tid));
    map_put(&tracker->task_of_tid, (uint32_t)tid, ARRAY_PUSH(tracker->tasks, task));
    return task;
}

struct task *tracker_look_up_task(struct tracker *tracker, int32_t pid, int32_t tid) {
    struct task *task = find_task(tracker, tid);
    if (task && task->process->pid == pid)
        return task;
    bool new_process = map_get(&tracker->process_of_pid, (uint32_t)pid) == NONE;
    task = add_task(tracker, pid, tid);
    if (tracker->source.describe && pid > 0)
        tracker->source.describe(tracker->source.context, pid, tid, new_process);
    return task;
}

void tracker_fork(struct tracker *tracker, int32_t parent_pid, int32_t parent_tid, int32_t pid, int32_t tid,
                  bool copy_mappings) {
    if (tid == parent_tid)
        return;
    const struct task *known = find_task(tracker, tid);
    const struct task *parent = tracker_task(tracker, parent_pid, parent_tid);
    char *name = text_copy(!copy_mappings && known && !known->exit_number && known->name ? known->name : parent->name);
    struct task *task = add_task(tracker, pid, tid);
    task->name = name;
    if (pid == parent_pid || !copy_mappings)
        return;
    struct process *process = task->process;
    renew(tracker, process);
    process->runtime = parent->process->runtime;
    process->mappings = address_space_copy(&parent->process->mappings);
    process->program = parent->process->program;
    process->program_is_header = parent->process->program_is_header;
}

void tracker_rename(struct tracker *tracker, int32_t pid, int32_t tid, const char *name) {
    struct task *task = tracker_task(tracker, pid, tid);
    free(task->name);
    task->name = text_copy(name);
    task->thread = NONE;
}

void tracker_exec(struct tracker *tracker, int32_t pid, int32_t tid) {
    /* A thread that execs takes over the tid of the main one, whose exit has been reported. */
    renew(tracker, add_task(tracker, pid, tid)->process);
}

void tracker_exit(struct tracker *tracker, int32_t tid) {
    struct task *task = find_task(tracker, tid);
    if (!task || task->exit_number)
        return;
    int32_t *slot = &tracker->exited[tracker->exit_count++ % KEPT_EXITED_TASKS];
    struct task *oldest = tracker->exit_count > KEPT_EXITED_TASKS ? find_task(tracker, *slot) : NULL;
    if (oldest && oldest->exit_number)
        remove_task(tracker, oldest);
    task->exit_number = tracker->exit_count;
    *slot = tid;
}

void tracker_forget_exited(struct tracker *tracker) {
    for (size_t at = tracker->tasks.count; at--;) {
        struct task *task = tracker->tasks.items[at];
        if (task->exit_number && task->exit_number <= tracker->forgettable_exits)
            remove_task(tracker, task);
    }
    tracker->forgettable_exits = tracker->exit_count;
}

static uint32_t add_thread_row(struct tracker *tracker, const struct task *task) {
    const struct task *leader = task->name ? task : find_task(tracker, task->process->pid);
    const char *name = leader ? leader->name : NULL;
    return trace_add_thread(tracker->trace, task->process->pid, task->tid, task->process->space,
                            !name && !task->tid ? "swapper" : name);
}

/* The new spaces keep the new rows from repeating old ones, which a recording may not do. */
bool tracker_renew_rows(struct tracker *tracker) {
    if (tracker->trace->threads.count < GREATER(FEWEST_RENEWED_ROWS, 2 * tracker->tasks.count))
        return false;
    trace_clear_threads(tracker->trace);
    ARRAY_EACH (process, tracker->processes) {
        (*process)->space = tracker->next_space++;
        ARRAY_EACH (load_bias, (*process)->load_biases) {
            load_bias->space = (*process)->space;
            trace_add_load_bias(tracker->trace, *load_bias);
        }
    }
    ARRAY_EACH (task, tracker->tasks)
        if ((*task)->track != NONE && !(*task)->exit_number)
            add_thread_row(tracker, *task);
    return true;
}

static uint32_t find_track(struct tracker *tracker, struct task *task, const struct tracked_sample *sample) {
    struct trace *trace = tracker->trace;
    if (task->thread == NONE || task->space != task->process->space) {
        task->space = task->process->space;
        task->thread = add_thread_row(tracker, task);
    } else if (trace->tracks.items[task->track].event == sample->event &&
               trace->tracks.items[task->track].state == sample->state && !sample->wait.kind) {
        return task->track;
    }
    return task->track =
               trace_add_track(trace, (struct track){task->thread, sample->event, sample->state, sample->wait});
}

void tracker_add_sample(struct tracker *tracker, struct task *task, const struct tracked_sample *sample,
                        const index_array *addresses) {
    struct sample row = {sample->time, sample->weight, NONE, find_track(tracker, task, sample), 1};
    tracker->now = sample->time;
    tracker->cpu_weight += sample->event || sample->state != STATE_RUNNING ? 0 : sample->weight;
    const struct process *process = task->process;
    tracker->runtime_tally.samples += sample->state == STATE_RUNNING;
    if (sample->state == STATE_RUNNING && (process->runtime || process->jit_module != NONE))
        runtime_tally_add(&tracker->runtime_tally, tracker->trace, process->runtime, process->jit_module, addresses);
    if (tracker->interner) {
        stack_interner_add(tracker->interner, &row, addresses);
    } else {
        row.stack = trace_add_addresses(tracker->trace, addresses->items, addresses->count);
        samples_add(&tracker->trace->samples, row);
    }
}
