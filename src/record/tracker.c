/* The tracker's processes and threads. Their mappings are in tracker_maps.c. */
#include "record/tracker.h"

static void renew(struct tracker *tracker, struct process *process) {
    jit_finish(process->jit);
    process->jit = NULL;
    process->space = tracker->next_space++;
    process->epoch = ++tracker->next_epoch;
    process->mappings.count = process->placements.count = 0;
}

void tracker_init(struct tracker *tracker, struct trace *trace, struct binaries *binaries,
                  enum architecture architecture) {
    *tracker = (struct tracker){.trace = trace, .binaries = binaries, .architecture = architecture};
    tracker->cache = memory_zeroed(ADDRESS_CACHE_SLOTS, sizeof *tracker->cache);
    renew(tracker, &tracker->kernel);
}

static void empty_process(struct process *process) {
    jit_finish(process->jit);
    ARRAY_FREE(process->mappings);
    ARRAY_FREE(process->placements);
}

void tracker_free(struct tracker *tracker) {
    if (tracker->stacker)
        stacker_finish(tracker->stacker, tracker->trace);
    ARRAY_EACH (process, tracker->processes) {
        empty_process(*process);
        free(*process);
    }
    ARRAY_EACH (task, tracker->tasks)
        free(*task);
    empty_process(&tracker->kernel);
    ARRAY_FREE(tracker->processes);
    ARRAY_FREE(tracker->tasks);
    map_free(&tracker->process_of_pid);
    map_free(&tracker->task_of_tid);
    pool_free(&tracker->texts);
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
    if (--task->process->task_count == 0)
        remove_process(tracker, task->process);
    free(task);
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
    *task = (struct task){.tid = tid, .process = tracker->processes.items[at], .thread = NONE};
    task->process->task_count++;
    if (find_task(tracker, tid))
        remove_task(tracker, find_task(tracker, tid));
    map_put(&tracker->task_of_tid, (uint32_t)tid, ARRAY_PUSH(tracker->tasks, task));
    return task;
}

struct task *tracker_task(struct tracker *tracker, int32_t pid, int32_t tid) {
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
    const char *own_name = !copy_mappings && known && !known->exited ? known->name : NULL;
    const struct task *parent = tracker_task(tracker, parent_pid, parent_tid);
    struct task *task = add_task(tracker, pid, tid);
    task->name = own_name ? own_name : parent->name;
    if (pid == parent_pid || !copy_mappings)
        return;
    struct process *process = task->process;
    renew(tracker, process);
    ARRAY_EACH (mapping, parent->process->mappings) {
        ARRAY_PUSH(process->mappings, *mapping);
        ARRAY_LAST(process->mappings).module = NONE;
    }
}

void tracker_rename(struct tracker *tracker, int32_t pid, int32_t tid, const char *name) {
    struct task *task = tracker_task(tracker, pid, tid);
    task->name = pool_text(&tracker->texts, pool_add(&tracker->texts, name));
    task->thread = NONE;
}

void tracker_exec(struct tracker *tracker, int32_t pid, int32_t tid) {
    /* A thread that execs takes over the tid of the main one, whose exit has been reported. */
    renew(tracker, add_task(tracker, pid, tid)->process);
}

void tracker_exit(struct tracker *tracker, int32_t tid) {
    struct task *task = find_task(tracker, tid);
    if (!task || task->exited)
        return;
    int32_t *slot = &tracker->exited[tracker->exit_count++ % KEPT_EXITED_TASKS];
    struct task *oldest = tracker->exit_count > KEPT_EXITED_TASKS ? find_task(tracker, *slot) : NULL;
    if (oldest && oldest->exited)
        remove_task(tracker, oldest);
    task->exited = true;
    *slot = tid;
}

static uint32_t find_track(struct tracker *tracker, struct task *task, struct tracked_sample sample) {
    struct trace *trace = tracker->trace;
    if (task->thread == NONE || task->space != task->process->space) {
        const struct task *leader = task->name ? task : find_task(tracker, task->process->pid);
        const char *name = leader ? leader->name : NULL;
        task->space = task->process->space;
        task->thread =
            trace_add_thread(trace, task->process->pid, task->tid, task->space, !name && !task->tid ? "swapper" : name);
    } else if (trace->tracks.items[task->track].event == sample.event &&
               trace->tracks.items[task->track].off_cpu == sample.off_cpu) {
        return task->track;
    }
    return task->track = trace_add_track(trace, (struct track){task->thread, sample.event, sample.off_cpu});
}

void tracker_add_sample(struct tracker *tracker, struct task *task, struct tracked_sample sample,
                        const index_array *addresses) {
    struct sample row = {sample.time, sample.weight, NONE, find_track(tracker, task, sample)};
    tracker->now = sample.time;
    if (tracker->stacker) {
        stacker_add(tracker->stacker, row, addresses);
    } else {
        row.stack = trace_add_addresses(tracker->trace, addresses->items, addresses->count);
        trace_add_sample(tracker->trace, row, 1);
    }
}
