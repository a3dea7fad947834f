/* The way into the annotate view. */
#pragma once

#include "ui/tui/state.h"

/* Pushes the view. The selection has a function that is not a built-in one, and stays the caller's. */
void annotate_view_open(struct browser *browser, const struct selection *selection);
