/* Survives a mapped file being written over in place, as `cp` does. The file is cut to nothing, which makes reading the
 * mapping raise SIGBUS, and then the mapping fills with another build's bytes. So a page that is gone reads as zeros,
 * and whoever reads a mapping asks its watch before and after, and throws away what was read if the file changed. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/stat.h>

struct watch;

/* Call it before mapping the file. The descriptor must outlive the watch, which the caller frees. */
struct watch *watch_create(int descriptor, const struct stat *status);
/* Whether the file is unchanged, and this thread has met no missing page since it last asked any watch. Once false, it
 * stays so. Threads may share a watch. NULL, which stands for a copy of our own, is intact. */
bool watch_is_intact(struct watch *watch);

/* For whoever else handles SIGBUS: call the first before installing the handler, and the second from it. That is true
 * if the signal is dealt with, and the handler is to return. */
void overwrites_catch_faults(void);
bool overwrites_absorb_fault(const siginfo_t *fault);
