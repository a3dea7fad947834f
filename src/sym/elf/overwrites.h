/* Survives a mapped file being written over in place, as `cp` does. The file is cut to nothing, which makes reading the
 * mapping raise SIGBUS, and then the mapping fills with another build's bytes. So a page that is gone reads as zeros,
 * and whoever reads a mapping asks image_is_intact before and after, and throws away what was read if the file changed.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Call it before mapping a file, and before installing another handler for SIGBUS. */
void overwrites_catch_faults(void);
/* For such a handler. True if the signal is dealt with, and the handler is to return. */
bool overwrites_absorb_fault(const siginfo_t *fault);
/* Whether this thread has met a missing page since it last asked. */
bool overwrites_take_fault(void);
