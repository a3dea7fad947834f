/* /proc shows nothing of a thread that has been woken and is still queued. But it has not left its call, so its stack
 * holds the same return addresses as when it was last seen blocked there; a call from elsewhere has overwritten one. */
#pragma once

#include "record/sampler/proc/imputation.h"
#include "record/sampler/proc/stack_copy.h"

struct known_site;

/* One thread's, the latest first. All zeros is none. */
typedef ARRAY(struct known_site) known_sites;

void known_sites_free(known_sites *sites);
/* For the walk of `copy` that has just ended. */
void known_sites_add(known_sites *sites, const struct wait_site *site, const struct stack_copy *copy,
                     const struct unwinder *unwinder);
/* For a thread that is sure to be in some blocking call. NULL if that is none of these. `bytes` is for its own use. */
const struct wait_site *known_sites_match(const known_sites *sites, int32_t tid, struct buffer *bytes);
