/* A line of progress on standard error, where that is a terminal and the work is not over at once. */
#pragma once

#include "core/base/memory.h"

struct meter {
    bool enabled, shown;
    uint64_t next;
};

struct meter meter_start(void);
PRINTF_LIKE(2, 3) void meter_show(struct meter *meter, const char *format, ...);
/* For struct progress. */
bool meter_report(void *meter, const char *doing, uint64_t done, uint64_t total);
void meter_clear(struct meter *meter);
