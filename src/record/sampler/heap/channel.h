/* The shared memory through which the preloaded library, in every process of the command, tells the recorder what it
 * has sampled. It is a System V segment, which takes no descriptor and goes away with its last user. */
#pragma once

#include "sym/arch/arch.h"

#include <pthread.h>
#include <stdatomic.h>

/* Its value is "ID:COOKIE", in decimal. */
#define HEAP_VARIABLE "TUIPROF_HEAP"
#define HEAP_LIBRARY_PREFIX "tuiprof-heap-"

enum {
    HEAP_RING_BYTES = 32 << 20,
    HEAP_RECORD_ALIGNMENT = 32,
    HEAP_DEEPEST_STACK_BYTES = 8 << 20,
    /* Unless the user chooses an interval, a process starts with the first, and doubles it up to the second. */
    HEAP_FIRST_INTERVAL = 256,
    HEAP_LAST_INTERVAL = 128 << 10,
    HEAP_NAMESPACE_BYTES = 32,
    HEAP_THREAD_NAME_BYTES = 16,
};

enum heap_record_kind {
    HEAP_PADDING,     /* up to the ring's end */
    HEAP_PROCESS,     /* a new heap: of a program that starts, or of a forked child */
    HEAP_MAPPINGS,    /* piece number `value` of /proc/self/maps follows; an empty one is the last */
    HEAP_ALLOCATION,  /* `value` is the size, and a heap_allocation follows */
    HEAP_FREE,        /* `value` is the time of the allocation */
    HEAP_EXEC,        /* a heap_exec follows; `value` is a time before the program can have started */
    HEAP_EXEC_FAILED, /* the process goes on as it was */
};

struct heap_record {
    uint32_t kind;
    uint32_t size; /* with what follows, before alignment */
    int32_t pid, tid;
    uint64_t time; /* later than that of every record before it */
    uint64_t value;
};

struct heap_allocation {
    uint64_t interval; /* the mean that was in force */
    char thread_name[HEAP_THREAD_NAME_BYTES];
    struct registers registers;
    uint8_t is_cut;   /* the kernel refused to copy the stack */
    uint64_t stack[]; /* from the stack pointer up */
};

struct heap_exec {
    uint8_t keeps_variables;
    char path[255];
};

struct heap_channel {
    uint64_t cookie;
    uint64_t interval; /* 0 unless the user chose one */
    uint64_t stack_bytes;
    int32_t recorder;
    char pid_namespace[HEAP_NAMESPACE_BYTES]; /* as /proc/self/ns/pid reads; "" if unknown */
    atomic_bool is_closed, met_other_namespace;
    _Atomic uint64_t lost_allocations, lost_frees;

    pthread_mutex_t lock; /* the writers'; robust, since any may be killed */
    uint64_t last_time;
    /* Where things stood, plus 1, when a writer last gave up waiting. While they stand there, nobody waits. */
    _Atomic uint64_t stalled_ring, stalled_lock;
    /* Counts of bytes. A writer that finds the ring empty may move both on to its start, the tail first. */
    _Alignas(64) _Atomic uint64_t head;
    _Alignas(64) _Atomic uint64_t tail;
    _Alignas(64) uint8_t ring[HEAP_RING_BYTES];
};

static inline uint64_t heap_record_span(uint64_t size) {
    return (size + HEAP_RECORD_ALIGNMENT - 1) / HEAP_RECORD_ALIGNMENT * HEAP_RECORD_ALIGNMENT;
}

/* A block counts as one byte longer than it is, so that an empty one has a chance too. */
static inline bool heap_is_always_sampled(uint64_t size, uint64_t interval) {
    return size >= interval - 1;
}
