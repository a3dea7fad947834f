/* The list of costs, as text and as JSON. */
#pragma once

#include "core/health.h"
#include "core/query/outline.h"

#include <stdio.h>

/* Rows that stand for threads instead of code. */
enum thread_grouping {
    THREADS_UNLISTED,
    THREADS_BY_ID,
    THREADS_BY_NAME,
};

struct report_style {
    enum outline_order order;
    enum outline_shape shape;
    enum thread_grouping thread_grouping;
    bool trees;           /* unfold each row */
    bool absolute;        /* percentages are of the whole event, not of what the filters leave */
    double percent_limit; /* negative for every row, and trees down to half a percent */
};

/* The least percentage that a tree shows. Whole trees of every function would bury the list. */
static inline double report_tree_limit(double percent_limit) {
    return percent_limit < 0 ? 0.5 : percent_limit;
}

void report_print(const struct analysis *analysis, const struct health *health, const struct report_style *style,
                  FILE *out);
void report_print_json(const struct analysis *analysis, const struct health *health, const struct report_style *style,
                       FILE *out);
