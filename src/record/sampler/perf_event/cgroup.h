/* Finds a cgroup's folder and its processes, and makes one for a launched command. */
#pragma once

#include "core/base/error.h"
#include "record/process/procfs.h"

/* `name` is a folder, or a path below the mount as in /proc/PID/cgroup. NULL on failure; the caller frees it. */
char *cgroup_find(const char *name, struct error *error);
/* Appends those in it and in the cgroups below it. */
void cgroup_list_processes(const char *folder, index_array *pids);
/* False if it is of the first version, whose perf_event hierarchy does not count time. `name` is as for cgroup_find. */
bool cgroup_read_time(const char *name, struct cpu_time *time);

/* Makes a cgroup below our own, and returns its folder. NULL if we may not, or if a program would behave differently
 * in it. */
char *cgroup_create(void);
bool cgroup_add_process(const char *folder, uint32_t pid);
/* Moves what still runs in it back to our own, and removes it. */
void cgroup_remove(const char *folder);
