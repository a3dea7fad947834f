/* A line of bars over the profile's time, with the chosen range marked. */
#pragma once

#include "ui/tui/state.h"

struct activity {
    struct time_span span;
    const double *columns;
    size_t count;
    double peak;            /* what a full cell stands for */
    size_t cursor;          /* the column to mark, or SIZE_MAX */
    bool counts;            /* the filters let its thread through */
    const enum role *roles; /* of each column, or NULL */
};

/* The time at which a column begins, when the span is cut into `count`. Column `count` begins after the last sample. */
uint64_t activity_column_start(struct time_span span, size_t column, size_t count);
size_t activity_column_at(struct time_span span, uint64_t time, size_t count);

/* Adds a thread's weight in each of `count` columns. It is only a picture: a bin is shared out among its columns. */
void activity_add_thread(const struct threads *threads, const struct thread_row *thread, double *columns, size_t count);
/* Sets each column to the most that the heap held in it. */
void activity_set_heap(const struct threads *threads, double *columns, size_t count);
/* For each column, the role of the state that the thread was most in. NULL if it has no states. The caller frees it. */
enum role *activity_state_roles(const struct threads *threads, const struct thread_row *thread, size_t count);
double activity_peak(const double *columns, size_t count);
void activity_draw(const struct browser *browser, struct pen *pen, const struct activity *activity);
