/* The way into the annotate view. */
#pragma once

#include "ui/tui/state.h"

/* Pushes the view, or says why there is nothing to show. The selection has a function that is not a built-in one, and
 * stays the caller's: keep a selection_copy, and ask selection_scope at each refresh. */
void annotate_view_open(struct browser *browser, const struct selection *selection);
