/* Spreads independent pieces of work over the CPUs. */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* How many pieces can run at once. */
size_t parallel_width(void);
/* Calls work(context, 0), work(context, 1) and so on, starting them in that order, and returns when all have. */
void parallel_each(size_t count, void (*work)(void *context, size_t index), void *context);
/* Moves a new thread to another CPU: a kernel that has been idle may leave it on its creator's for longer than its work
 * takes. It must not have ended, or the caller would be moved instead. */
void parallel_move_away(pthread_t thread);
/* For a loop that does little for each of `count` rows: calls `work` for ranges that make up all of them. */
void parallel_ranges(size_t count, void (*work)(void *context, size_t first, size_t end), void *context);
