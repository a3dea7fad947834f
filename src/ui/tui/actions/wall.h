/* The keys for waiting time. */
#pragma once

#include "ui/tui/state.h"

/* False if the action is not one of them. */
bool wall_act(struct browser *browser, enum action action);
/* Turns to the wall clock, if that was asked of a live session and has begun. Call it after an update. */
void wall_follow_session(struct browser *browser);
