/* Rectangles of the screen, and cutting them up. */
#pragma once

#include <stdbool.h>

/* In cells. It may be empty, or reach beyond the screen. */
struct area {
    int x, y, width, height;
};

/* Each cuts that much off the area, or all that is left, and returns the piece. */
struct area area_take_top(struct area *area, int height);
struct area area_take_bottom(struct area *area, int height);
struct area area_take_left(struct area *area, int width);
struct area area_take_right(struct area *area, int width);
bool area_holds(struct area area, int x, int y);
