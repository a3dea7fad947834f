/* One turn of the browser: draw, wait, and act on the keys and the mouse. */
#pragma once

#include "ui/tui/state.h"

/* Waits for at most this long; -1 is until there is input. */
void loop_turn(struct browser *browser, int milliseconds);
