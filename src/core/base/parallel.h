/* Spreads independent pieces of work over the CPUs. */
#pragma once

#include <stddef.h>

/* How many pieces can run at once. */
size_t parallel_width(void);
/* Calls work(context, 0), work(context, 1) and so on, starting them in that order, and returns when all have. */
void parallel_each(size_t count, void (*work)(void *context, size_t index), void *context);
