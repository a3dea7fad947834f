/* Tells a tracker what /proc knows of running processes, and opens their binaries while they still have them. */
#pragma once

#include "record/tracker.h"

struct procfs {
    struct tracker *tracker;
    struct map known_files; /* a hash of a file's path and state, to its index in `images` */
    ARRAY(const struct image *) images;
};

/* Makes itself the tracker's source, and maps the running kernel. It must not move afterwards. */
void procfs_init(struct procfs *procfs, struct tracker *tracker);
void procfs_free(struct procfs *procfs);

/* Reads a process's mappings as they are now. False if it shows none: it has gone, or we may not look. */
bool procfs_read_mappings(struct procfs *procfs, int32_t pid);

/* Appends a process's threads. False if it does not exist. */
bool procfs_list_threads(int32_t pid, index_array *tids);
/* A number from /proc/TID/status, such as "Tgid"; or -1. Of several on the line, the last. */
int64_t procfs_status_number(int32_t tid, const char *field);
/* A number from /proc/sys/kernel, or `otherwise`. */
int64_t procfs_kernel_setting(const char *name, int64_t otherwise);
