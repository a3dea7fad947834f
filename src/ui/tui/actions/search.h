/* Searching the rows of whichever view is on top, as the user types. */
#pragma once

#include "ui/tui/state.h"

void search_begin(struct browser *browser);
void search_step(struct browser *browser, bool forward);
/* Looks at each row once, from `first` on and around the end. SIZE_MAX if none matches. */
size_t search_find(struct view *view, struct browser *browser, size_t first, bool forward);
