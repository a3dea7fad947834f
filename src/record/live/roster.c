#include "record/live/roster.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "sym/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    IDLE_MILLISECONDS = 100,
    IDLE_THREADS_A_LOOK = 64,
    SPARE_DESCRIPTORS = 32,
    LONGEST_LAG_MILLISECONDS = 50, /* of the scheduler's totals */
    /* Reading a process's mappings takes its memory lock, and may take this part of the time at most. */
    MAPPINGS_SHARE = 50,
};

static int open_thread_file(int32_t pid, int32_t tid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int keep_thread_file(const struct roster *roster, int32_t pid, int32_t tid, const char *name) {
    int file = open_thread_file(pid, tid, name);
    if (file >= roster->kept_descriptors)
        descriptor_close(&file);
    return file;
}

static bool read_afresh(const struct watched_thread *thread, int kept, const char *name, char *text, size_t size) {
    SCOPED(descriptor_close) int opened = kept < 0 ? open_thread_file(thread->process->pid, thread->tid, name) : -1;
    ssize_t got = pread(kept < 0 ? opened : kept, text, size - 1, 0);
    text[GREATER(got, 0)] = '\0';
    return got > 0;
}

bool roster_read_schedule(const struct watched_thread *thread, struct schedule *schedule) {
    char text[80];
    if (!read_afresh(thread, thread->schedule_file, "schedstat", text, sizeof text))
        return false;
    char *at = text;
    schedule->cpu = strtoull(at, &at, 10);
    schedule->queued = strtoull(at, &at, 10);
    schedule->turns = strtoull(at, &at, 10);
    return true;
}

struct watched_thread *roster_find(const struct roster *roster, int32_t tid) {
    uint32_t at = map_get(&roster->thread_of_tid, (uint32_t)tid);
    return at == NONE ? NULL : roster->threads.items[at];
}

struct task *roster_task(struct roster *roster, const struct watched_thread *thread) {
    struct tracker *tracker = roster->inspector->tracker;
    struct task *task = tracker_task(tracker, thread->process->pid, thread->tid);
    if (*thread->name && (!task->name || (roster->tells_tracker && !text_equal(task->name, thread->name))))
        tracker_rename(tracker, thread->process->pid, thread->tid, thread->name);
    return task;
}

bool roster_read_mappings(struct roster *roster, struct watched_process *process, bool at_once) {
    if (!roster->tells_tracker || (!at_once && roster->looked_at < process->mappings_due))
        return false;
    uint64_t known = process->mappings_hash;
    uint64_t began = clock_thread_time();
    inspector_update_mappings(roster->inspector, process->pid, &process->mappings_hash);
    /* The first reading also opens the binaries, which says nothing of the cost of later ones. */
    process->mappings_due = known ? roster->looked_at + (clock_thread_time() - began) * MAPPINGS_SHARE : 0;
    return process->mappings_hash != known;
}

static void note_layout(struct roster *roster, struct watched_process *process, uint64_t layout) {
    if (process->layout && process->layout != layout && roster->tells_tracker) {
        tracker_exec(roster->inspector->tracker, process->pid, process->pid);
        process->mappings_hash = process->mappings_due = 0;
    }
    process->layout = layout;
}

void roster_read_state(struct roster *roster, struct watched_thread *thread) {
    char text[1024];
    read_afresh(thread, thread->state_file, "stat", text, sizeof text);
    struct procfs_stat stat = procfs_parse_stat(text);
    if (!stat.state) {
        thread->state = THREAD_GONE;
        return;
    }
    memcpy(thread->name, stat.name, sizeof thread->name);
    thread->is_before_exec = stat.is_before_exec;
    thread->state = stat.state == 'R' ? THREAD_RUNNABLE : strchr("ZX", stat.state) ? THREAD_ZOMBIE : THREAD_BLOCKED;
    struct watched_process *process = thread->process;
    process->has_new_threads |= process->whole && stat.thread_count != process->thread_count;
    if (stat.layout)
        note_layout(roster, process, stat.layout);
}

static void start_accounts(struct watched_thread *thread, uint64_t now, bool is_newborn) {
    struct schedule before = is_newborn ? (struct schedule){0} : thread->schedule;
    thread->stop = (struct stop_account){0};
    thread->weights = weights_start(&before, now, is_newborn);
    before.cpu = thread->schedule.cpu; /* which samples that we did not hear of may stand for */
    thread->wait =
        (struct wait_account){.settled_at = now, .settled = before, .blocked_stack = NONE, .running_stack = NONE};
}

static void free_thread(struct watched_thread *thread) {
    descriptor_close(&thread->schedule_file);
    descriptor_close(&thread->state_file);
    if (--thread->process->thread_count == 0)
        free(thread->process);
    free(thread);
}

static void add_thread(struct roster *roster, struct watched_process *process, int32_t tid) {
    if (roster_find(roster, tid))
        return;
    struct watched_thread thread = {tid,
                                    process,
                                    keep_thread_file(roster, process->pid, tid, "schedstat"),
                                    keep_thread_file(roster, process->pid, tid, "stat"),
                                    .looked_at = roster->looked_at,
                                    .moved_at = roster->looked_at};
    if (!roster_read_schedule(&thread, &thread.schedule)) {
        descriptor_close(&thread.schedule_file);
        descriptor_close(&thread.state_file);
        return;
    }
    start_accounts(&thread, roster->looked_at, roster->looks > 0);
    process->thread_count++;
    map_put(&roster->thread_of_tid, (uint32_t)tid, ARRAY_PUSH(roster->threads, memory_copy(&thread, sizeof thread)));
}

static void add_threads(struct roster *roster, struct watched_process *process) {
    SCOPED(index_array_free) index_array tids = {0};
    process->has_new_threads = false;
    procfs_list_threads(process->pid, &tids);
    ARRAY_EACH (tid, tids)
        add_thread(roster, process, (int32_t)*tid);
}

/* With a `tid` of 0, all its threads. */
static void add_process(struct roster *roster, int32_t pid, int32_t tid) {
    struct watched_process *process = memory_copy(&(struct watched_process){pid, !tid}, sizeof *process);
    if (tid)
        add_thread(roster, process, tid);
    else
        add_threads(roster, process);
    if (!process->thread_count)
        free(process);
}

static void add_children(struct roster *roster, const struct watched_thread *thread, bool as_strangers) {
    SCOPED(index_array_free) index_array children = {0};
    procfs_list_children(thread->process->pid, thread->tid, &children);
    ARRAY_EACH (pid, children) {
        if (as_strangers)
            map_put(&roster->strangers, *pid, 0);
        else if (!roster_find(roster, (int32_t)*pid) && map_get(&roster->strangers, *pid) == NONE &&
                 *pid != (uint32_t)getpid())
            add_process(roster, (int32_t)*pid, 0);
    }
}

static void remove_gone_threads(struct roster *roster) {
    for (uint32_t at = (uint32_t)roster->threads.count; at--;) {
        struct watched_thread *thread = roster->threads.items[at];
        if (thread->state != THREAD_GONE)
            continue;
        roster->threads.items[at] = roster->threads.items[--roster->threads.count];
        map_put(&roster->thread_of_tid, (uint32_t)roster->threads.items[at]->tid, at);
        map_remove(&roster->thread_of_tid, (uint32_t)thread->tid);
        tracker_exit(roster->inspector->tracker, thread->tid);
        free_thread(thread);
    }
}

static void look_at(struct roster *roster, struct watched_thread *thread) {
    struct schedule before = thread->schedule;
    enum thread_state was = thread->state;
    uint64_t read_before = thread->looked_at;
    thread->looked_at = roster->looked_at;
    if (!roster_read_schedule(thread, &thread->schedule)) {
        thread->state = THREAD_GONE;
        return;
    }
    thread->has_moved = was == THREAD_RUNNABLE || memcmp(&before, &thread->schedule, sizeof before) != 0;
    if (!thread->has_moved)
        return;
    thread->moved_at = roster->looked_at;
    roster_read_state(roster, thread);
    /* A thread that execs takes over the main one's id, and brings its own totals. */
    if (was == THREAD_ZOMBIE || thread->schedule.cpu < before.cpu || thread->schedule.queued < before.queued ||
        thread->schedule.cpu - before.cpu > clock_now() - read_before + LONGEST_LAG_MILLISECONDS * MILLISECOND)
        start_accounts(thread, roster->looked_at, false);
    add_children(roster, thread, false);
    if (thread->process->has_new_threads)
        add_threads(roster, thread->process);
}

/* The thread that starts another may be an idle one that this look passes over. */
static bool has_more_threads(const struct watched_process *process) {
    OWNED char *folder = text_format("/proc/%d/task", process->pid);
    struct stat status;
    return process->whole && stat(folder, &status) == 0 && status.st_nlink > process->thread_count + 2;
}

bool roster_look(struct roster *roster, bool at_idle_ones_too) {
    remove_gone_threads(roster);
    roster->gap = clock_now() - roster->looked_at;
    roster->looked_at += roster->gap;
    if (!roster->looks++)
        roster->began = roster->looked_at;
    /* Uneven steps keep us from falling into step with a periodic target. */
    roster->due =
        roster->looked_at + roster->interval * 3 / 4 + roster->interval * (hash_pair(roster->looks, 1) >> 24) / 512;
    size_t stride = at_idle_ones_too ? 1 : roster->threads.count / IDLE_THREADS_A_LOOK + 1;
    bool any_lives = false;
    for (size_t at = 0; at < roster->threads.count; at++) { /* it grows meanwhile */
        struct watched_thread *thread = roster->threads.items[at];
        if (thread->state == THREAD_RUNNABLE || (at + roster->looks) % stride == 0 ||
            roster->looked_at - thread->moved_at < IDLE_MILLISECONDS * MILLISECOND)
            look_at(roster, thread);
        else if (thread->tid == thread->process->pid && has_more_threads(thread->process))
            add_threads(roster, thread->process);
        any_lives |= thread->state < THREAD_ZOMBIE;
    }
    /* The threads that we knew may all have ended since they started others, or one may have taken a zombie's place. */
    for (size_t at = 0, known = roster->threads.count; !any_lives && at < known; at++) {
        struct watched_thread *thread = roster->threads.items[at];
        if (thread->process->whole)
            add_threads(roster, thread->process);
        if (thread->state == THREAD_ZOMBIE)
            look_at(roster, thread);
        any_lives = roster->threads.count > known || thread->state < THREAD_ZOMBIE;
    }
    return any_lives;
}

void roster_note_lateness(const struct roster *roster) {
    uint64_t span = roster->looked_at - roster->began;
    if (span > SECOND && span > 2 * roster->interval * roster->looks)
        trace_notice(roster->inspector->tracker->trace,
                     "The machine was too busy for more than %" PRIu64 " of %" PRIu64
                     " looks a second at the threads, so the shares of short bursts and short waits may be off.",
                     roster->looks * SECOND / span, SECOND / roster->interval);
}

bool roster_init(struct roster *roster, const struct sampling *sampling, uint64_t interval, bool tells_tracker,
                 struct error *error) {
    *roster = (struct roster){sampling->inspector, tells_tracker, .interval = interval, .looked_at = clock_now()};
    roster->kept_descriptors = (int)(LESSER(sysconf(_SC_OPEN_MAX), INT32_MAX) / 4 * 3) - SPARE_DESCRIPTORS;
    OWNED char *own_schedule = file_read_line("/proc/thread-self/schedstat");
    if (!own_schedule || text_equal(own_schedule, "0 0 0"))
        return FAIL(error, "this kernel does not show threads' CPU time in /proc/PID/schedstat, which --wall and the "
                           "ptrace sampler need. Use one built with CONFIG_SCHED_INFO");
    if (access("/proc/thread-self/children", R_OK) != 0)
        trace_notice(sampling->trace,
                     "Child processes cannot be found through /proc, since the kernel lacks CONFIG_PROC_CHILDREN.");
    if (sampling->child)
        add_process(roster, sampling->child->pid, 0);
    ARRAY_EACH (pid, sampling->options->pids)
        add_process(roster, (int32_t)procfs_status_number((int32_t)*pid, "Tgid"), 0);
    ARRAY_EACH (tid, sampling->options->tids)
        add_process(roster, (int32_t)procfs_status_number((int32_t)*tid, "Tgid"), (int32_t)*tid);
    ARRAY_EACH (thread, roster->threads)
        add_children(roster, *thread, true);
    return roster->threads.count || FAIL(error, "%s has exited already", trace_fact(sampling->trace, FACT_TARGET));
}

void roster_free(struct roster *roster) {
    ARRAY_EACH (thread, roster->threads)
        free_thread(*thread);
    ARRAY_FREE(roster->threads);
    map_free(&roster->thread_of_tid);
    map_free(&roster->strangers);
}
