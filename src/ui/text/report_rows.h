/* The rows of a report in their order, for both its forms. */
#pragma once

#include "ui/text/report.h"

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
