/* Browsing a diff. */
#pragma once

#include "ui/tui/state.h"

/* Shows the function's code in AFTER, until the user goes back. */
void comparison_annotate(struct browser *browser, const struct selection *selection);
/* For the browser that comparison_annotate runs, which has no tabs: goes back to one of the diff's. */
void comparison_leave_annotation(struct browser *inner, enum tab tab);
/* The browser that is to draw and take keys: AFTER's while an annotation is open, which this closes once it is left. */
struct browser *comparison_browser_on_top(struct browser *browser);
