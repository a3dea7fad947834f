/* Finds a cgroup's folder and its processes. */
#pragma once

#include "core/base/array.h"
#include "core/base/error.h"

/* `name` is a folder, or a path below the mount as in /proc/PID/cgroup. NULL on failure; the caller frees it. */
char *cgroup_find(const char *name, struct error *error);
/* Appends those in it and in the cgroups below it. */
void cgroup_list_processes(const char *folder, index_array *pids);
