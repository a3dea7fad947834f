/* Numbers as people read them. Each result is a value, so `printf("%s", figure_count(n).text)` needs no cleaning up. */
#pragma once

#include "core/query/terms.h"

struct figure {
    char text[40];
};

/* "18,412" */
struct figure figure_count(uint64_t count);
/* "1 sample", "18,412 samples" */
struct figure figure_samples(uint64_t count);
/* "39.8%". Only nothing is "0.0%" and only all is "100.0%"; what would round to those is "<0.1%" or "99.9%". */
struct figure figure_percent(double percent);
/* "1.50 s", "320 ms", "12.0 MB" or "1.23 G", by the event's unit. */
struct figure figure_weight(const struct event *event, uint64_t weight);
struct figure figure_duration(uint64_t nanoseconds);
struct figure figure_bytes(uint64_t bytes);

/* One side's cost, as a weight or a share. */
struct figure figure_side(const struct diff_totals *totals, enum diff_measure measure, struct cost cost,
                          enum diff_side side);
/* "+160 ms", or for shares "-3.5 pt". */
struct figure figure_change(const struct diff_totals *totals, enum diff_measure measure, struct diff_change change);
