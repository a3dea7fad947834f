/* Runs resolver_load on other threads, so that the caller can go on reading, report its progress, or cancel. */
#pragma once

#include "sym/resolver.h"

struct loaders;

struct loaders *loaders_create(void);
/* Cancels first. */
void loaders_free(struct loaders *loaders);

/* The largest go first. The resolver is not the caller's again until it has been awaited or cancelled. */
void loaders_add(struct loaders *loaders, struct resolver *resolver);
/* Waits for a resolver, and reports `doing` meanwhile. False if that report says to cancel. */
bool loaders_await(struct loaders *loaders, const struct resolver *resolver, const struct progress *progress,
                   const char *doing);
/* Gives back all resolvers at once, loaded or not. */
void loaders_cancel(struct loaders *loaders);
