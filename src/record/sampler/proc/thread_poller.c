#include "record/sampler/proc/thread_poller.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "sym/locate/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    IDLE_MILLISECONDS = 100,
    IDLE_THREADS_A_POLL = 64,
    SPARE_DESCRIPTORS = 32,
    LONGEST_LAG_MILLISECONDS = 50, /* of the scheduler's totals */
    /* Reading a process's mappings takes its memory lock, and may take this part of the time at most. */
    MAPPINGS_SHARE = 50,
    SHORTEST_SLICE_NANOSECONDS = 100000,
};

static int open_thread_file(int32_t pid, int32_t tid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int keep_thread_file(const struct thread_poller *poller, int32_t pid, int32_t tid, const char *name) {
    int file = open_thread_file(pid, tid, name);
    if (file >= poller->kept_descriptors)
        descriptor_close(&file);
    return file;
}

static bool read_afresh(const struct polled_thread *thread, int kept, const char *name, char *text, size_t size) {
    SCOPED(descriptor_close) int opened = kept < 0 ? open_thread_file(thread->process->pid, thread->tid, name) : -1;
    ssize_t got = pread(kept < 0 ? opened : kept, text, size - 1, 0);
    text[GREATER(got, 0)] = '\0';
    return got > 0;
}

bool poller_read_schedstat(const struct polled_thread *thread, struct schedstat *schedstat) {
    char text[80];
    if (!read_afresh(thread, thread->schedstat_file, "schedstat", text, sizeof text))
        return false;
    char *at = text;
    schedstat->cpu = strtoull(at, &at, 10);
    schedstat->queued = strtoull(at, &at, 10);
    schedstat->timeslices = strtoull(at, &at, 10);
    return true;
}

struct polled_thread *poller_find(const struct thread_poller *poller, int32_t tid) {
    uint32_t at = map_get(&poller->thread_of_tid, (uint32_t)tid);
    return at == NONE ? NULL : poller->threads.items[at];
}

struct task *poller_task(struct thread_poller *poller, const struct polled_thread *thread) {
    struct tracker *tracker = poller->inspector->tracker;
    struct task *task = tracker_task(tracker, thread->process->pid, thread->tid);
    if (*thread->name && (!task->name || (poller->tells_tracker && !text_equal(task->name, thread->name))))
        tracker_rename(tracker, thread->process->pid, thread->tid, thread->name);
    return task;
}

bool poller_read_mappings(struct thread_poller *poller, struct polled_process *process, bool at_once) {
    if (!poller->tells_tracker || (!at_once && poller->polled_at < process->mappings_due))
        return false;
    uint64_t known = process->mappings_hash;
    uint64_t began = clock_thread_time();
    inspector_update_mappings(poller->inspector, process->pid, &process->mappings_hash);
    /* The first reading also opens the binaries, which says nothing of the cost of later ones. */
    process->mappings_due = known ? poller->polled_at + (clock_thread_time() - began) * MAPPINGS_SHARE : 0;
    return process->mappings_hash != known;
}

static void note_layout(struct thread_poller *poller, struct polled_process *process, uint64_t layout) {
    if (process->layout && process->layout != layout && poller->tells_tracker) {
        tracker_exec(poller->inspector->tracker, process->pid, process->pid);
        process->mappings_hash = process->mappings_due = 0;
    }
    process->layout = layout;
}

void poller_read_state(struct thread_poller *poller, struct polled_thread *thread) {
    char text[1024];
    read_afresh(thread, thread->state_file, "stat", text, sizeof text);
    struct procfs_stat stat = procfs_parse_stat(text);
    if (!stat.state) {
        thread->state = THREAD_GONE;
        return;
    }
    memcpy(thread->name, stat.name, sizeof thread->name);
    thread->is_before_exec = stat.is_before_exec;
    thread->cpu = stat.cpu;
    thread->state = stat.state == 'R' ? THREAD_RUNNABLE : strchr("ZX", stat.state) ? THREAD_ZOMBIE : THREAD_BLOCKED;
    struct polled_process *process = thread->process;
    process->has_new_threads |= process->whole && stat.thread_count != process->thread_count;
    if (stat.layout)
        note_layout(poller, process, stat.layout);
}

static void start_accounts(struct polled_thread *thread, uint64_t now, bool is_newborn) {
    struct schedstat before = is_newborn ? (struct schedstat){0} : thread->schedstat;
    thread->stop = (struct stop_account){0};
    thread->attribution = cpu_attribution_start(&before, now, is_newborn);
    thread->wait.seen_at = 0;
    uint64_t age = is_newborn ? thread->schedstat.cpu + thread->schedstat.queued : 0; /* at least */
    thread->polls = (struct poll_account){now - age, now, now, before};
}

static void free_thread(struct polled_thread *thread) {
    imputation_free(&thread->wait.unseen);
    ARRAY_FREE(thread->switches.ended);
    known_sites_free(&thread->switches.known);
    descriptor_close(&thread->schedstat_file);
    descriptor_close(&thread->state_file);
    if (--thread->process->thread_count == 0)
        free(thread->process);
    free(thread);
}

/* One that has gone has that state. */
static struct polled_thread *insert_thread(struct thread_poller *poller, struct polled_process *process, int32_t tid) {
    struct polled_thread *thread = memory_zeroed(1, sizeof *thread);
    *thread = (struct polled_thread){tid,
                                     process,
                                     keep_thread_file(poller, process->pid, tid, "schedstat"),
                                     poller->tells_tracker ? keep_thread_file(poller, process->pid, tid, "stat") : -1,
                                     .polled_at = poller->polled_at,
                                     .ran_at = poller->polled_at};
    if (!poller_read_schedstat(thread, &thread->schedstat))
        thread->state = THREAD_GONE;
    start_accounts(thread, poller->polled_at, poller->polls > 0);
    process->thread_count++;
    map_put(&poller->thread_of_tid, (uint32_t)tid, ARRAY_PUSH(poller->threads, thread));
    return thread;
}

struct polled_thread *poller_add(struct thread_poller *poller, int32_t pid, int32_t tid) {
    const struct polled_thread *leader = poller_find(poller, pid);
    return insert_thread(
        poller, leader ? leader->process : memory_copy(&(struct polled_process){pid}, sizeof *leader->process), tid);
}

void poller_remove(struct thread_poller *poller, struct polled_thread *thread) {
    uint32_t at = map_get(&poller->thread_of_tid, (uint32_t)thread->tid);
    poller->threads.items[at] = poller->threads.items[--poller->threads.count];
    map_put(&poller->thread_of_tid, (uint32_t)poller->threads.items[at]->tid, at);
    map_remove(&poller->thread_of_tid, (uint32_t)thread->tid);
    free_thread(thread);
}

static void add_thread(struct thread_poller *poller, struct polled_process *process, int32_t tid) {
    struct polled_thread *thread = poller_find(poller, tid) ? NULL : insert_thread(poller, process, tid);
    if (thread && thread->state == THREAD_GONE) {
        process->thread_count++; /* the caller still has it */
        poller_remove(poller, thread);
        process->thread_count--;
    }
}

static void add_threads(struct thread_poller *poller, struct polled_process *process) {
    SCOPED(index_array_free) index_array tids = {0};
    process->has_new_threads = false;
    procfs_list_threads(process->pid, &tids);
    ARRAY_EACH (tid, tids)
        add_thread(poller, process, (int32_t)*tid);
}

/* With a `tid` of 0, all its threads. */
static void add_process(struct thread_poller *poller, int32_t pid, int32_t tid) {
    struct polled_process *process = memory_copy(&(struct polled_process){pid, !tid}, sizeof *process);
    if (tid)
        add_thread(poller, process, tid);
    else
        add_threads(poller, process);
    if (!process->thread_count)
        free(process);
}

static void add_children(struct thread_poller *poller, const struct polled_thread *thread, bool as_strangers) {
    SCOPED(index_array_free) index_array children = {0};
    procfs_list_children(thread->process->pid, thread->tid, &children);
    ARRAY_EACH (pid, children) {
        if (as_strangers)
            map_put(&poller->earlier_children, *pid, 0);
        else if (!poller_find(poller, (int32_t)*pid) && map_get(&poller->earlier_children, *pid) == NONE &&
                 *pid != (uint32_t)getpid())
            add_process(poller, (int32_t)*pid, 0);
    }
}

static void remove_gone_threads(struct thread_poller *poller) {
    for (uint32_t at = (uint32_t)poller->threads.count; at--;) {
        struct polled_thread *thread = poller->threads.items[at];
        if (thread->state != THREAD_GONE)
            continue;
        tracker_exit(poller->inspector->tracker, thread->tid);
        poller_remove(poller, thread);
    }
}

static void poll_thread(struct thread_poller *poller, struct polled_thread *thread) {
    struct schedstat before = thread->schedstat;
    enum thread_state was = thread->state;
    uint64_t read_before = thread->polled_at;
    thread->polled_at = poller->polled_at;
    if (!poller_read_schedstat(thread, &thread->schedstat)) {
        thread->state = THREAD_GONE;
        return;
    }
    thread->has_run = was == THREAD_RUNNABLE || memcmp(&before, &thread->schedstat, sizeof before) != 0;
    if (!thread->has_run)
        return;
    thread->ran_at = poller->polled_at;
    poller_read_state(poller, thread);
    /* A thread that execs takes over the main one's id, and brings its own totals. */
    if (was == THREAD_ZOMBIE || thread->schedstat.cpu < before.cpu || thread->schedstat.queued < before.queued ||
        thread->schedstat.cpu - before.cpu > clock_now() - read_before + LONGEST_LAG_MILLISECONDS * MILLISECOND)
        start_accounts(thread, poller->polled_at, false);
    add_children(poller, thread, false);
    if (thread->process->has_new_threads)
        add_threads(poller, thread->process);
}

/* The thread that starts another may be an idle one that this poll passes over. */
static bool has_more_threads(const struct polled_process *process) {
    OWNED char *folder = text_format("/proc/%d/task", process->pid);
    struct stat status;
    return process->whole && stat(folder, &status) == 0 && status.st_nlink > process->thread_count + 2;
}

void poller_schedule(struct thread_poller *poller) {
    poller->gap = clock_now() - poller->polled_at;
    poller->polled_at += poller->gap;
    if (!poller->polls++)
        poller->began = poller->polled_at;
    /* Uneven steps keep us from falling into step with a periodic target. */
    poller->due =
        poller->polled_at + poller->interval * 3 / 4 + poller->interval * (hash_pair(poller->polls, 1) >> 24) / 512;
}

bool poller_poll(struct thread_poller *poller, bool at_idle_ones_too) {
    remove_gone_threads(poller);
    poller_schedule(poller);
    size_t stride = at_idle_ones_too ? 1 : poller->threads.count / IDLE_THREADS_A_POLL + 1;
    bool any_lives = false;
    for (size_t at = 0; at < poller->threads.count; at++) { /* it grows meanwhile */
        struct polled_thread *thread = poller->threads.items[at];
        if (thread->state == THREAD_RUNNABLE || (at + poller->polls) % stride == 0 ||
            poller->polled_at - thread->ran_at < IDLE_MILLISECONDS * MILLISECOND)
            poll_thread(poller, thread);
        else if (thread->tid == thread->process->pid && has_more_threads(thread->process))
            add_threads(poller, thread->process);
        any_lives |= thread->state < THREAD_ZOMBIE;
    }
    /* The threads that we knew may all have ended since they started others, or one may have taken a zombie's place. */
    for (size_t at = 0, known = poller->threads.count; !any_lives && at < known; at++) {
        struct polled_thread *thread = poller->threads.items[at];
        if (thread->process->whole)
            add_threads(poller, thread->process);
        if (thread->state == THREAD_ZOMBIE)
            poll_thread(poller, thread);
        any_lives = poller->threads.count > known || thread->state < THREAD_ZOMBIE;
    }
    return any_lives;
}

void poller_note_lateness(const struct thread_poller *poller) {
    uint64_t span = poller->polled_at - poller->began;
    if (span > SECOND && span > 2 * poller->interval * poller->polls)
        trace_notice(poller->inspector->tracker->trace,
                     "The machine was too busy for more than %" PRIu64 " of %" PRIu64
                     " looks a second at the threads, so the shares of short bursts and short waits may be off.",
                     poller->polls * SECOND / span, SECOND / poller->interval);
}

/* A poll that queues for a CPU, or shares a timer with the target, sees only certain moments of it. From Linux 6.12 on,
 * a thread that asks for short time slices runs sooner after it wakes, and gets no more time for that. */
static void ask_for_prompt_wakeups(void) {
    struct { /* as in sched_setattr(2); not every C library has it */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } scheduling = {0};
    prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL);
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) != 0 || scheduling.policy != SCHED_OTHER)
        return;
    scheduling.runtime = SHORTEST_SLICE_NANOSECONDS;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

bool poller_init(struct thread_poller *poller, const struct sampling *sampling, uint64_t interval, bool tells_tracker,
                 struct error *error) {
    *poller =
        (struct thread_poller){sampling->inspector, tells_tracker, .interval = interval, .polled_at = clock_now()};
    poller->kept_descriptors = (int)(LESSER(sysconf(_SC_OPEN_MAX), INT32_MAX) / 4 * 3) - SPARE_DESCRIPTORS;
    OWNED char *own_schedule = file_read_line("/proc/thread-self/schedstat");
    if (!own_schedule || text_equal(own_schedule, "0 0 0"))
        return FAIL(error, "this kernel does not show threads' CPU time in /proc/PID/schedstat, which --wall and the "
                           "ptrace sampler need. Use one built with CONFIG_SCHED_INFO");
    if (access("/proc/thread-self/children", R_OK) != 0)
        trace_notice(sampling->trace,
                     "Child processes cannot be found through /proc, since the kernel lacks CONFIG_PROC_CHILDREN.");
    if (sampling->options->wall)
        ask_for_prompt_wakeups();
    if (sampling->child)
        add_process(poller, sampling->child->pid, 0);
    ARRAY_EACH (pid, sampling->options->pids)
        add_process(poller, (int32_t)procfs_status_number((int32_t)*pid, "Tgid"), 0);
    ARRAY_EACH (tid, sampling->options->tids)
        add_process(poller, (int32_t)procfs_status_number((int32_t)*tid, "Tgid"), (int32_t)*tid);
    for (size_t at = 0; tells_tracker && at < poller->threads.count; at++)
        add_children(poller, poller->threads.items[at], true);
    return poller->threads.count ||
           FAIL(error, "%s has exited already", trace_metadata(sampling->trace, METADATA_TARGET));
}

void poller_free(struct thread_poller *poller) {
    ARRAY_EACH (thread, poller->threads)
        free_thread(*thread);
    ARRAY_FREE(poller->threads);
    map_free(&poller->thread_of_tid);
    map_free(&poller->earlier_children);
}
