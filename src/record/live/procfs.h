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
/* The same, but tells the tracker only if the executable ones differ from those that `hash` was last set from. */
bool procfs_update_mappings(struct procfs *procfs, int32_t pid, uint64_t *hash);

/* Once the main thread has exited, only the other threads' folders show the process's root and mappings. */
int32_t procfs_living_thread(int32_t pid);
/* The numbers in a kernel file such as "0-3,8", or one with a number on each line. The caller frees them. */
index_array procfs_read_list(const char *path);
/* Appends a process's threads. False if it does not exist. */
bool procfs_list_threads(int32_t pid, index_array *tids);
/* A number from /proc/TID/status, such as "Tgid"; or -1. Of several on the line, the last. */
int64_t procfs_status_number(int32_t tid, const char *field);
/* A number from /proc/sys/kernel, or `otherwise`. */
int64_t procfs_kernel_setting(const char *name, int64_t otherwise);
