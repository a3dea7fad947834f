/* One turn of the browser: draw, wait, and act on a key or the mouse. */
#pragma once

#include "ui/tui/state.h"

/* Waits for at most this long; -1 is until there is input, or a session's news are due. */
void loop_turn(struct browser *browser, int milliseconds);
/* Brings the view on top up to date, and draws it without showing it. The rest is as for browser_catch_up. */
bool loop_draw(struct browser *browser, enum job_kind kind);
