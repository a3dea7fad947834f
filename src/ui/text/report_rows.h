/* The rows of a report in their order, for both its forms. */
#pragma once

#include "ui/model/row.h"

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
    const struct search_paths *paths; /* for the text of rows that are source lines */
    bool trees;                       /* unfold each row */
    bool states;                      /* split each row of the list by state, where the event has states */
    bool absolute;                    /* percentages are of the whole event, not of what the filters leave */
    double percent_limit;             /* negative for every row, and trees down to half a percent */
};

/* The least percentage that a tree shows. Whole trees of every function would bury the list. */
static inline double report_tree_limit(double percent_limit) {
    return percent_limit < 0 ? 0.5 : percent_limit;
}

/* `thread` is NULL unless the row stands for one. In a tree, `place` is that of the call. A row of the list has depth
 * 0, and the rows of its tree follow it. A row is good only during the call. */
typedef void report_visitor(void *context, const struct row *row, const struct thread *thread);

/* What the percentages are of. */
struct cost report_base(const struct analysis *analysis, const struct report_style *style);
void report_each_row(const struct analysis *analysis, const struct report_style *style, report_visitor *visit,
                     void *context);
