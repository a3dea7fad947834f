/* The lines around the view: header, activity strip, tabs and breadcrumbs above; description and hints below. */
#pragma once

#include "ui/tui/state.h"

/* Draws a whole frame around the view, from results alone, ready for canvas_show. */
void frame_draw(struct browser *browser, struct view *view);
