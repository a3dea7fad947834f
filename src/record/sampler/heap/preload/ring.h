/* The writers' end of the channel. A writer waits for a recorder that is slow, but only once for one that has stalled.
 */
#pragma once

#include "record/sampler/heap/channel.h"

/* NULL if the environment names none that this process can reach. */
struct heap_channel *ring_attach(void);

/* The rest are called between these two. False if the lock could not be had. */
bool ring_lock(struct heap_channel *channel);
void ring_unlock(struct heap_channel *channel);

/* A record with its time set, and room for `size` bytes after it; or NULL. */
struct heap_record *ring_reserve(struct heap_channel *channel, struct heap_record record, size_t size);
/* `size` is at most what was reserved. */
void ring_commit(struct heap_channel *channel, struct heap_record *record, size_t size);
/* Both at once. */
bool ring_send(struct heap_channel *channel, struct heap_record record, const void *bytes, size_t size);
