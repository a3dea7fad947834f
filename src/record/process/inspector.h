/* Tells a tracker what /proc knows of running processes. */
#pragma once

#include "record/process/mapped_files.h"

struct inspector {
    struct tracker *tracker;
    struct mapped_files files;
};

/* Makes itself the tracker's source, and maps the running kernel. It must not move afterwards. */
void inspector_init(struct inspector *inspector, struct tracker *tracker);
void inspector_free(struct inspector *inspector);

/* Reads a process's mappings as they are now, if it still shows any. */
void inspector_read_mappings(struct inspector *inspector, int32_t pid);
/* The same, but tells the tracker only if the executable ones differ from those that `hash` was last set from. */
void inspector_update_mappings(struct inspector *inspector, int32_t pid, uint64_t *hash);
