/* Searching the rows of whichever view is on top, as the user types. */
#pragma once

#include "ui/tui/state.h"

void search_begin(struct browser *browser);
void search_step(struct browser *browser, bool forward);
