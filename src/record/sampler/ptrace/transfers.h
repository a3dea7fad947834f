/* The system calls that move bytes, and that return a short count when a stop comes in their midst. */
#pragma once

#include "record/sampler/host/host.h"

bool transfer_is_call(long number);
/* Whether a call that has returned a count would have gone on but for a signal, and more is left. */
bool transfer_was_cut_short(int32_t tid, const struct stopped_thread *thread);
/* Makes the call that moves more of the thread's one, after `done` bytes. False if none is left. It may write below the
 * red zone of the thread's stack, where a signal's frame would go. */
bool transfer_next_part(int32_t tid, const struct stopped_thread *thread, uint64_t done, struct system_call *part);
