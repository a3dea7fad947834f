/* A line of bars over the profile's time, with the chosen range marked. */
#pragma once

#include "ui/tui/state.h"

struct activity {
    const double *columns;
    size_t count;
    double peak;   /* what a full cell stands for */
    size_t cursor; /* the column to mark, or SIZE_MAX */
    bool counts;   /* the filters let its thread through */
};

/* Adds a lane's weight in each of `count` columns. */
void activity_add_lane(const struct browser *browser, uint32_t lane, double *columns, size_t count);
double activity_peak(const double *columns, size_t count);
void activity_draw(const struct browser *browser, struct pen *pen, const struct activity *activity);
