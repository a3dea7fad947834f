/* Reads the kernel's small files in /proc and /sys. */
#pragma once

#include "core/base/array.h"

enum {
    THREAD_NAME_BYTES = 64,
};

/* In nanoseconds. */
struct cpu_time {
    uint64_t user, system;
};

static inline void cpu_time_add(struct cpu_time *sum, struct cpu_time more) {
    sum->user += more.user;
    sum->system += more.system;
}

/* What a "stat" file says of a process, or of a thread. */
struct procfs_stat {
    char state; /* as ps shows it; 0 if it has gone */
    char name[THREAD_NAME_BYTES];
    bool is_kernel_thread;
    bool is_before_exec; /* it has been forked, and runs its parent's program */
    int cpu;             /* that it last ran on */
    uint64_t thread_count;
    struct cpu_time own, reaped; /* the second is of the children that it has waited for */
    uint64_t start_tick;
    uint64_t code_start; /* of its program; 0 once it has no memory */
    uint64_t layout;     /* a hash that changes with an exec; 0 in the midst of one, or of an exit */
};

struct procfs_stat procfs_parse_stat(const char *text);
struct procfs_stat procfs_read_stat(int32_t tid);

/* Once the main thread has exited, only the other threads' folders show the process's root and mappings. */
int32_t procfs_living_thread(int32_t pid);
/* The numbers in a kernel file such as "0-3,8", or one with a number on each line. The caller frees them. */
index_array procfs_read_list(const char *path);
/* Appends a process's threads. False if it does not exist. */
bool procfs_list_threads(int32_t pid, index_array *tids);
/* Appends the processes that a thread has started, and that have not been waited for. */
void procfs_list_children(int32_t pid, int32_t tid, index_array *children);
/* The same for all of a process's threads. Thousands take long, so it calls `pause`, unless NULL, now and then. */
void procfs_list_all_children(int32_t pid, index_array *children, void (*pause)(void *context), void *context);
/* A number from /proc/TID/status, such as "Tgid"; or -1. Of several on the line, the last. */
int64_t procfs_status_number(int32_t tid, const char *field);
/* The same for a set of signals, such as "SigCgt"; or 0. */
uint64_t procfs_status_mask(int32_t tid, const char *field);
/* A number from /proc/sys/kernel, or `otherwise`. */
int64_t procfs_kernel_setting(const char *name, int64_t otherwise);
/* Reads a process's memory, which takes the right to trace it. Returns how many bytes it got. */
size_t procfs_read_memory(int32_t pid, uint64_t address, void *bytes, size_t size);
