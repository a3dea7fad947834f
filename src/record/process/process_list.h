/* The processes that the user could attach to, busiest first. */
#pragma once

#include "core/base/array.h"

struct listed_process {
    int32_t pid;
    char *command;      /* with its arguments */
    double cpu_percent; /* of one CPU: since the previous update, or else since it started */
    uint64_t started, cpu;
};

/* All zeros is an empty one. */
struct process_list {
    ARRAY(struct listed_process) processes;
    double uptime; /* at the last update, in seconds */
};

/* Lists the user's own processes, or for root all, but for kernel threads and the caller. */
void process_list_update(struct process_list *list);
void process_list_free(struct process_list *list);

enum {
    COMM_LENGTH = 15, /* the kernel keeps this much of a name */
};
/* Adds those of the same processes that have this name, or were started as it. False if there are none. */
bool process_list_find(const char *name, index_array *pids);
