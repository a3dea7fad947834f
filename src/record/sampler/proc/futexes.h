/* Says what a futex belongs to, and who holds a mutex. */
#pragma once

#include "record/sampler/host/host.h"
#include "record/sampler/proc/thread_poller.h"

/* Set `poller`, and zero the rest. */
struct futexes {
    struct thread_poller *poller;
    struct map use_at_address; /* what the function at one of the trace's addresses uses futexes for */
    struct map name_of_variable;
    struct pool names;
};

void futexes_free(struct futexes *futexes);

/* For a thread that is blocked in futex(2) at site->stack: a text such as "lock table_lock", which the caller frees. It
 * sets the site's kind and mutex. */
char *futex_describe(struct futexes *futexes, struct polled_thread *thread, const struct system_call *call,
                     struct wait_site *site);
/* The thread that holds a mutex which `waiter` waits for. NULL unless it is glibc's, and that thread is followed. */
struct polled_thread *futex_owner(const struct futexes *futexes, struct polled_thread *waiter, uint64_t mutex);
