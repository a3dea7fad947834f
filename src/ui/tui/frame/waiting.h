/* The screen that stands while something takes long, and lets the user cancel it. */
#pragma once

#include "ui/tui/state.h"

/* May be called very often. `total` is 0 if unknown; `escape` says what Esc does. False if the user will not wait. */
bool waiting_show(struct browser *browser, const char *doing, uint64_t done, uint64_t total, const char *escape);
/* For load_options. */
struct progress waiting_progress(struct browser *browser);
