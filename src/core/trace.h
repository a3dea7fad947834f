/* The half of a profile that the recorder knows: who ran, at which addresses, and when. It names no function.
 * A row refers only to rows that came before it. The tables only grow, but for those of samples and threads in a
 * live trace. */
#pragma once

#include "core/base/pool.h"
#include "core/samples.h"
#include "core/wait.h"

/* Saved recordings hold the values of the enums in this file: add new ones at the end. */
enum architecture {
    ARCHITECTURE_UNKNOWN,
    ARCHITECTURE_X86_64,
    ARCHITECTURE_AARCH64,
    ARCHITECTURE_I386,
    ARCHITECTURE_ARM,
    ARCHITECTURE_PPC64LE,
    ARCHITECTURE_PPC64BE,
    ARCHITECTURE_COUNT,
};

/* A thread for as long as it keeps one name and one address space, so a tid may have several rows. */
struct thread {
    int32_t pid, tid; /* -1 if unknown */
    uint32_t space;   /* see struct load_bias; NONE if unknown */
    char *name;       /* NULL if unknown */
};

/* What the samples of one thread and event have in common. */
struct track {
    uint32_t thread, event;
    enum run_state state;
    struct wait wait;
};

struct build_id {
    uint8_t size; /* 0 if unknown */
    uint8_t bytes[32];
};

enum module_kind {
    MODULE_UNMAPPED, /* addresses that lie in no known mapping */
    MODULE_FILE,
    MODULE_KERNEL, /* the kernel or one of its modules */
    MODULE_VDSO,
    MODULE_ANONYMOUS, /* code in anonymous memory, as from a JIT */
    MODULE_KIND_COUNT,
};

struct module {
    char *path;
    struct build_id build_id;
    enum module_kind kind;
    enum architecture architecture;
    uint64_t base;     /* for MODULE_KERNEL: where its text began, which differs from boot to boot; 0 if unknown */
    bool file_offsets; /* the binary was not at hand, so its addresses are offsets into the file */
};

struct address {
    uint64_t value; /* as objdump shows it */
    uint32_t module;
    uint32_t copy; /* which of the places where one process mapped the module; nearly always 0 */
    bool exact;    /* else it is a return address */
};

/* Where a module lay in one address space: the address as recorded is `value + bias`. Keeping this out of the
 * addresses lets every run of a program share its stacks. */
struct load_bias {
    uint32_t space, module, copy;
    uint64_t bias;
};

/* A name that only the recorder could know, as a JIT's for its code. */
struct label {
    uint32_t address;
    uint32_t line; /* 0 if unknown */
    const char *name;
    const char *file; /* NULL if unknown */
};

/* From `offset` on, generated code is of this line. */
struct generated_line {
    uint32_t offset, line;
    const char *file; /* NULL if unknown */
};

/* The machine code that a JIT made for a function on some stack. */
struct generated_code {
    uint32_t module, size;
    uint64_t start;
    const char *name; /* as in its addresses' labels */
    uint8_t *bytes;
    ARRAY(struct generated_line) lines;
};

struct stack {
    uint32_t parent; /* the caller's stack, or NONE */
    uint32_t address;
};

/* Finds stacks by their hashes. Unlike an interning table, it holds all that a search looks at. */
struct stack_table {
    struct stack_slot *slots;
    size_t mask, count;
    ARRAY(uint64_t) hashes; /* by stack, once one has been looked for by its parent */
    ARRAY(uint64_t) path;   /* of each address of the stacks being added */
};

/* See core/holdings.h. An end has only the sample's time, which no other holding of the event shares. */
struct holding {
    struct sample sample;
    uint32_t event;
    bool ends;
};

/* One whole run of a repeated command. Its samples are those with start <= time < end. */
struct run {
    uint64_t start, end;
    uint32_t exit_status;
    bool is_after; /* in a diff's joined profile, which has BEFORE's runs and then AFTER's */
};

/* A line of what `info` shows. Any key may occur; these are the ones that the program reads back. */
struct metadata_entry {
    char *key, *value;
};
#define METADATA_TARGET "target"             /* a short title: "server 4121" */
#define METADATA_RATE "rate"                 /* "999 Hz" */
#define METADATA_INTERVAL "longest interval" /* of a heap: the highest mean distance between samples, "4096 bytes" */
#define METADATA_CALL_GRAPH "call graph"     /* "dwarf", "fp", "lbr" or "none" */
#define METADATA_COVERAGE "holds"            /* "3% of the command's CPU time", and then why where that is little */
#define METADATA_TRUNCATION "truncation"     /* the commonest cause, as a sentence or two */
#define METADATA_ADVICE "advice"             /* how to have the target's runtime name its code, as a sentence or two */
#define METADATA_BACKEND "backend"           /* "perf", "ptrace" or "heap" */
#define METADATA_DEFAULT_EVENT "default event" /* where a file names one */

/* Rows that every trace starts with. */
enum {
    MODULE_OF_UNMAPPED = 0,
    ADDRESS_TRUNCATED = 0, /* the outermost address of a stack that could not be followed to its end */
};

struct trace {
    ARRAY(struct metadata_entry) metadata;
    text_array notices; /* sentences on what limits this recording */
    ARRAY(struct event) events;
    ARRAY(struct thread) threads;
    ARRAY(struct track) tracks;
    ARRAY(struct module) modules;
    ARRAY(struct load_bias) load_biases;
    ARRAY(struct address) addresses;
    ARRAY(struct label) labels;
    ARRAY(struct generated_code) generated;
    ARRAY(struct stack) stacks;
    struct samples samples; /* nearly in time order */
    ARRAY(struct holding) holdings;
    ARRAY(struct heap_size) heap_sizes;
    ARRAY(struct run) runs; /* in time order; empty unless recorded with --repeat */
    uint64_t lost, throttled;
    uint64_t sample_generation;               /* changes when samples or threads are removed or merged */
    size_t coarsened_rows, coarsened_threads; /* how many the last merging of each left */

    struct pool label_texts;
    struct intern thread_table, track_table, module_table, load_bias_table, address_table;
    struct stack_table stack_table;
};

/* A number of rows in each of the tables that grow as threads and processes come and go. */
struct thread_extent {
    size_t threads, tracks, load_biases;
};

static inline void thread_extent_add(struct thread_extent *sum, struct thread_extent more) {
    sum->threads += more.threads;
    sum->tracks += more.tracks;
    sum->load_biases += more.load_biases;
}

void trace_init(struct trace *trace);
void trace_free(struct trace *trace);

/* A later value for a key hides the earlier one. */
PRINTF_LIKE(3, 4) void trace_set_metadata(struct trace *trace, const char *key, const char *format, ...);
const char *trace_metadata(const struct trace *trace, const char *key);
/* Its samples are of allocations, and weigh so unevenly that their number says little. */
bool trace_is_of_heap(const struct trace *trace);
/* The same sentence is kept once. */
PRINTF_LIKE(2, 3) void trace_notice(struct trace *trace, const char *format, ...);

/* Each copies the row and its text, and returns its index. But for events, an equal row is added only once. */
uint32_t trace_add_event(struct trace *trace, const char *name, enum unit unit, uint64_t divisor);
uint32_t trace_add_thread(struct trace *trace, int32_t pid, int32_t tid, uint32_t space, const char *name);
uint32_t trace_add_track(struct trace *trace, struct track track);
uint32_t trace_add_module(struct trace *trace, const char *path, struct module module);
uint32_t trace_add_address(struct trace *trace, struct address address);
uint32_t trace_add_stack(struct trace *trace, uint32_t parent, uint32_t address);
void trace_add_load_bias(struct trace *trace, struct load_bias load_bias);
void trace_add_label(struct trace *trace, struct label label);
/* It takes over the bytes and the lines, and copies the texts. */
void trace_add_generated(struct trace *trace, struct generated_code code);

/* The stack of `count` addresses, innermost first. `count` is at least 1. */
uint32_t trace_add_addresses(struct trace *trace, const uint32_t *addresses, size_t count);
/* The same for many samples, and faster. Each one's `stack` is how many of the addresses are its. */
void trace_add_samples(struct trace *trace, const struct sample *samples, size_t count, const uint32_t *addresses);
/* Forgets the samples but for those that are held, and keeps the tables that they refer to. */
void trace_clear_samples(struct trace *trace);
/* Empties the threads, tracks and load biases. No sample may be left that refers to them. */
void trace_clear_threads(struct trace *trace);
/* Frees the table that finds stacks. Adding a stack builds it again. */
void trace_shrink(struct trace *trace);

/* Which of `count` runs in time order holds the time; or NONE. */
uint32_t runs_find(const struct run *runs, size_t count, uint64_t time);

/* Whether an event tells runnable time from blocked time. */
bool trace_has_states(const struct trace *trace, uint32_t event);

/* The stack that a sample counts under, given CHARGE_ flags. */
static inline uint32_t trace_charged_stack(const struct trace *trace, const struct sample *sample, unsigned charge) {
    const struct wait *wait = charge ? &trace->tracks.items[sample->track].wait : NULL;
    return wait && wait->kind ? wait->stacks[charge - 1] : sample->stack;
}

/* Reads the group's samples, with those stacks. */
static inline struct group_reader trace_charged_group(const struct trace *trace, const struct sample_group *group,
                                                      unsigned charge) {
    struct group_reader reader = group_reader_start(group);
    uint32_t stack = trace_charged_stack(trace, &(struct sample){.stack = NONE, .track = group->track}, charge);
    if (stack != NONE)
        reader.columns[COLUMN_STACK] = column_over(group->bits, stack, 0);
    return reader;
}

/* The address as it was recorded in this thread. False if that is unknown. */
bool trace_recorded_address(const struct trace *trace, uint32_t thread, uint32_t address, uint64_t *recorded);

/* Where to look up an address's function and line: a return address belongs to the call before it. */
static inline uint64_t address_lookup_value(const struct address *address) {
    return address->exact ? address->value : address->value - 1;
}

/* The same for all rows of one thread. Formats without tids tell threads apart by name alone. */
uint64_t thread_identity(const struct thread *thread);
/* The same for all rows of one name. */
uint64_t thread_name_key(const struct thread *thread);

/* The file's name, without its folder. */
const char *module_name(const struct module *module);
const char *architecture_name(enum architecture architecture);

bool build_id_equal(const struct build_id *first, const struct build_id *second);
struct build_id_text {
    char text[2 * sizeof((struct build_id){0}).bytes + 1];
};
struct build_id_text build_id_format(const struct build_id *id);
