/* The top line: what is profiled, how much of it counts, and how far it can be trusted. */
#pragma once

#include "ui/tui/state.h"

void header_draw(const struct browser *browser, struct pen *pen);
