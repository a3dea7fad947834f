/* Follows processes, threads and their mappings through time, and turns what they ran into a trace's rows. Its callers
 * give it everything in time order. */
#pragma once

#include "core/base/pool.h"
#include "core/stack_interner.h"
#include "record/process/address_space.h"
#include "record/process/jit/jit.h"
#include "record/process/jit/runtimes.h"
#include "sym/locate/binaries.h"

/* An executable mapping, as a recording or /proc announces it. */
struct mapping_report {
    uint64_t start, size, offset;
    const char *path;
    struct build_id build_id;
    uint64_t device, inode; /* 0 if unknown */
    bool deleted;           /* the tracker also takes this from the path */
    bool is_mutable;        /* it is writable or shared */
};

/* The binary that code came from, and where that lies. */
struct code_origin {
    uint32_t module; /* NONE if there is none */
    uint64_t bias;
    bool is_presumed; /* from where the code lies, without comparing it */
};

struct process {
    int32_t pid;
    uint32_t space;
    uint32_t epoch; /* changes when an address may have changed its meaning */
    uint32_t task_count;
    struct address_space mappings;
    struct mapping program;     /* its first mapping, which is never unloaded; `path` is NULL if unknown */
    bool program_is_header;     /* rather than code */
    struct map failed_searches; /* for origins, by file */
    ARRAY(struct load_bias) load_biases;
    struct intern load_bias_table; /* by module and bias */
    struct map copies_of_module;
    enum runtime runtime;
    uint32_t jit_module; /* NONE until it has run generated code */
    struct jit *jit;     /* NULL until it maps generated code */
};

struct task {
    int32_t tid;
    struct process *process;
    char *name;           /* NULL if unknown */
    uint64_t exit_number; /* 0 while it lives */
    /* The rows of its last sample; `track` is NONE before its first. */
    uint32_t space, thread, track;
};

/* What a live tracker asks of the machine. Each may be NULL. */
struct tracker_source {
    void *context;
    /* Announces a process or thread that no record has. */
    void (*describe)(void *context, int32_t pid, int32_t tid, bool new_process);
    /* Opens a mapped file while the process still has it, and gives the report the file's build-id. */
    void (*open)(void *context, int32_t pid, struct mapping_report *report);
    /* Fills in the origin of the code at `ip`, if it has one. False if the process no longer has that mapping. */
    bool (*find_origin)(void *context, int32_t pid, const struct mapping *mapping, uint64_t ip,
                        struct code_origin *origin);
};

struct address_cache_slot {
    uint64_t ip;
    uint32_t epoch_and_exact, address;
};

enum {
    ADDRESS_CACHE_SLOTS = 1 << 14,
    /* A thread may be sampled a little after its exit is reported, so the last ones to exit are kept. */
    KEPT_EXITED_TASKS = 256,
    RECENT_TASKS = 256,
};

struct tracker {
    struct trace *trace;
    struct binaries *binaries;
    enum architecture architecture; /* the recording's; a module's own file overrides it */
    struct tracker_source source;
    struct process kernel; /* its mappings are the kernel and its modules */
    struct stack_interner
        *interner;       /* if the caller sets it, stacks and samples reach the trace only in tracker_free */
    uint64_t cpu_weight; /* of the first event's samples on the CPU */
    uint64_t now;        /* the time of the last sample */

    struct runtime_tally runtime_tally;
    struct pool paths;
    struct map process_of_pid, task_of_tid;
    ARRAY(struct process *) processes;
    ARRAY(struct task *) tasks;
    struct task *recent_tasks[RECENT_TASKS]; /* by the lowest bits of their tids */
    int32_t exited[KEPT_EXITED_TASKS];
    uint64_t exit_count, forgettable_exits;
    uint32_t next_space, next_epoch;
    struct address_cache_slot *cache;
};

void tracker_init(struct tracker *tracker, struct trace *trace, struct binaries *binaries,
                  enum architecture architecture);
void tracker_free(struct tracker *tracker);

/* For tracker_task. */
struct task *tracker_look_up_task(struct tracker *tracker, int32_t pid, int32_t tid);

/* Finds or makes a thread. The pointer holds until the next fork or exit. */
static inline struct task *tracker_task(struct tracker *tracker, int32_t pid, int32_t tid) {
    struct task **recent = &tracker->recent_tasks[(uint32_t)tid % RECENT_TASKS];
    if (!*recent || (*recent)->tid != tid || (*recent)->process->pid != pid)
        *recent = tracker_look_up_task(tracker, pid, tid);
    return *recent;
}

/* A new thread, which takes its parent's name; or a new process, which takes its mappings too unless told not to. */
void tracker_fork(struct tracker *tracker, int32_t parent_pid, int32_t parent_tid, int32_t pid, int32_t tid,
                  bool copy_mappings);
void tracker_rename(struct tracker *tracker, int32_t pid, int32_t tid, const char *name);
/* The process starts afresh with no mappings. */
void tracker_exec(struct tracker *tracker, int32_t pid, int32_t tid);
void tracker_exit(struct tracker *tracker, int32_t tid);
/* Forgets the threads that had exited before the previous call. */
void tracker_forget_exited(struct tracker *tracker);
/* For a trace with no samples left in it. Once its threads' rows far outnumber the threads, clears them, and returns
 * true. Each process then has a new space, and each sampled thread that lives a new row. */
bool tracker_renew_rows(struct tracker *tracker);
/* A mapping replaces whatever it overlaps. */
void tracker_map(struct tracker *tracker, int32_t pid, struct mapping_report report);
/* A mapping of the start of a file that is not executable. It may be all that is left of a program whose code was
 * moved. */
void tracker_map_header(struct tracker *tracker, int32_t pid, struct mapping_report report);
/* `path` is KERNEL_MODULE_NAME or a module's "[name]". `offset` is where its text began, or 0. */
void tracker_map_kernel(struct tracker *tracker, struct mapping_report report);

/* Whether a mapping's path is the kernel's word for memory that has no file. */
bool tracker_is_anonymous(const char *path);
/* The module for an image that the tracker's binaries know by this path. */
uint32_t tracker_add_binary(struct tracker *tracker, const char *path, const struct image *image);
/* Makes it on first use. */
struct jit *tracker_jit(struct tracker *tracker, struct process *process);

static inline bool tracker_is_mapped(const struct process *process, uint64_t ip) {
    return address_space_find(&process->mappings, ip) != NULL;
}

/* Visits the mappings of all processes, and those that several share once. */
void tracker_each_mapping(struct tracker *tracker, void (*visit)(void *context, struct mapping *mapping),
                          void *context);
/* The file behind a module of the trace. */
struct binary tracker_binary(const struct tracker *tracker, uint32_t module);

uint32_t tracker_look_up_address(struct tracker *tracker, struct process *process, uint64_t ip, bool exact);

static inline uint32_t tracker_cache_tag(const struct process *process, bool exact) {
    return process->epoch * 2 + exact;
}

static inline struct address_cache_slot *tracker_cache_slot(const struct tracker *tracker, uint64_t ip, uint32_t tag) {
    return &tracker->cache[(ip + tag * UINT64_C(0x10001)) * 0x9e3779b97f4a7c15U >>
                           (64 - __builtin_ctz(ADDRESS_CACHE_SLOTS))];
}

/* The trace's address for an ip in a process, or in &tracker->kernel. */
static inline uint32_t tracker_address(struct tracker *tracker, struct process *process, uint64_t ip, bool exact) {
    uint32_t tag = tracker_cache_tag(process, exact);
    const struct address_cache_slot *slot = tracker_cache_slot(tracker, ip, tag);
    if (slot->ip == ip && slot->epoch_and_exact == tag)
        return slot->address;
    return tracker_look_up_address(tracker, process, ip, exact);
}

/* The same for return addresses in the host's byte order. False unless all are cached. */
bool tracker_cached_callers(const struct tracker *tracker, const struct process *process, const uint8_t *ips,
                            size_t count, uint32_t *restrict addresses);

static inline bool tracker_is_unmapped(const struct tracker *tracker, uint32_t address) {
    return tracker->trace->addresses.items[address].module == MODULE_OF_UNMAPPED;
}

struct tracked_sample {
    uint32_t event;
    enum run_state state;
    uint64_t time, weight;
    struct wait wait;
};

/* `addresses` is innermost first, not empty, and ends in ADDRESS_TRUNCATED if the stack was cut short. */
void tracker_add_sample(struct tracker *tracker, struct task *task, const struct tracked_sample *sample,
                        const index_array *addresses);
