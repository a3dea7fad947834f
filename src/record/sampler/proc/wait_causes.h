/* Says what a blocked thread waits for, from its system call. No buffer's contents are read. */
#pragma once

#include "record/sampler/proc/futexes.h"

/* For a thread that is blocked at site->stack: a text, which the caller frees. It sets the site's kind and mutex. */
char *wait_cause_describe(struct futexes *futexes, struct polled_thread *thread, const struct system_call *call,
                          struct wait_site *site);
