/* What to record, and how. */
#pragma once

#include "core/base/array.h"

enum call_graph {
    CALL_GRAPH_DWARF,
    CALL_GRAPH_FRAME_POINTERS,
    CALL_GRAPH_LBR,
};

enum backend_choice {
    BACKEND_AUTO,
    BACKEND_PERF,
    BACKEND_PTRACE,
};

/* Zero is each field's default. Exactly one of the first five names the target, but pids and tids go together. */
struct record_options {
    char *const *command; /* ends in NULL */
    index_array pids, tids;
    const char *cgroup;
    bool whole_system;

    text_array events;
    uint64_t frequency, period;
    enum call_graph call_graph;
    uint32_t stack_bytes;
    enum backend_choice backend;
    bool wall, heap;
    uint64_t repeat; /* how many times to run the command; 0 is once, and not kept as a run */
    double duration; /* in seconds */
};
