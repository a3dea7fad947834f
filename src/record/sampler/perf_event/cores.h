/* CPUs with several kinds of core have a set of counters, a PMU, for each kind. An event that names none goes to
 * the first, and would not count on the other cores. */
#pragma once

#include "core/base/intern.h"

#include <linux/perf_event.h>

struct cores {
    struct map type_of_cpu; /* each CPU's PMU; empty where there is only one */
    uint32_t branch_depth;  /* the fewest calls that a kind's branch stack holds; 0 if unknown */
};

/* `devices` is the kernel's folder of PMUs. */
struct cores cores_read(const char *devices);
/* Makes a hardware event one for this CPU's PMU. False if it needs no change. */
bool cores_adapt(const struct cores *cores, int cpu, struct perf_event_attr *attributes);
