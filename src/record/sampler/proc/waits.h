/* The part of --wall that both samplers share: it finds where a thread is blocked, and adds the time in which threads
 * do not run to the trace. A blocked thread is read where it lies, and never woken. */
#pragma once

#include "record/sampler/proc/futexes.h"
#include "record/sampler/proc/snapshots.h"

struct waits {
    struct snapshots *snapshots;
    uint32_t event;
    struct futexes futexes;
    struct snapshot snapshot;
    struct map address_of_name;
};

void waits_init(struct waits *waits, struct snapshots *snapshots, uint32_t event);
void waits_free(struct waits *waits);

/* If the thread is blocked, fills in the site, the time and the timeslices of thread->wait, and thread->schedstat. */
bool waits_find_site(struct waits *waits, struct polled_thread *thread);
/* Whether it is still blocked in the wait that was found. */
bool waits_still_lasts(const struct polled_thread *thread);

/* A long wait enters the trace in slices of this length. They are longer where there are many threads. */
uint64_t waits_slice(const struct waits *waits);
void waits_pay(struct waits *waits, const struct polled_thread *thread, const struct wait_site *site,
               const struct wait_span *span);
/* The same for time in one state, and a stack that may be NONE. */
void waits_pay_at(struct waits *waits, const struct polled_thread *thread, uint32_t stack, enum run_state state,
                  uint64_t end, uint64_t length);
/* Pays out what is due of thread->wait.unseen. */
void waits_share_unseen(struct waits *waits, struct polled_thread *thread, uint64_t now, bool is_last);
