/* The first screen when no target is named: the recordings in this folder, and the user's processes. */
#pragma once

#include "ui/tui/state.h"

/* Returns once the browser has a profile, or is quitting. For a process it fills `picked`, whose pids the caller frees
 * after the browser. */
void picker_run(struct browser *browser, struct record_options *picked);
