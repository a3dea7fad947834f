/* The lines around the view: header, activity strip, tabs and breadcrumbs above; description and hints below. */
#pragma once

#include "ui/tui/state.h"

/* Draws a whole frame, the view included, ready for canvas_show. */
void frame_draw(struct browser *browser);
