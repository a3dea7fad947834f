/* Copies the calling thread's registers and stack into a record. */
#pragma once

#include "record/sampler/heap/channel.h"

/* Call it once, before the next. */
void capture_start(void);
/* Sends an allocation with the channel locked, and returns its record; or NULL. */
const struct heap_record *capture_send(struct heap_channel *channel, struct heap_record record, uint64_t interval);
