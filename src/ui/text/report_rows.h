/* The rows of a report in their order, for both its forms. */
#pragma once

#include "core/query/lazy_tree.h"

/* Rows that stand for threads instead of code. */
enum thread_grouping {
    THREADS_UNLISTED,
    THREADS_BY_ID,
    THREADS_BY_NAME,
};

struct report_style {
    enum tree_order order;
    enum tree_shape shape;
    enum thread_grouping thread_grouping;
    bool trees;           /* unfold each row */
    bool absolute;        /* percentages are of the whole event, not of what the filters leave */
    double percent_limit; /* negative for every row, and trees down to half a percent */
};

/* The least percentage that a tree shows. Whole trees of every function would bury the list. */
static inline double report_tree_limit(double percent_limit) {
    return percent_limit < 0 ? 0.5 : percent_limit;
}

struct report_row {
    const char *name;
    const struct module *module; /* NULL if there is no one module */
    const struct thread *thread; /* for a thread's row */
    struct cost self, total;
    uint8_t frames;
    uint32_t depth; /* 0 for a row of the list; the rows of its tree follow it */
    /* Where a function is declared; in a tree, where the call is. */
    const char *file;
    uint32_t line;
    const struct address *call; /* NULL outside trees */
};

/* What the percentages are of. */
struct cost report_base(const struct analysis *analysis, const struct report_style *style);
/* A row is good only during the call. */
void report_each_row(const struct analysis *analysis, const struct report_style *style,
                     void (*visit)(void *context, const struct report_row *row), void *context);
