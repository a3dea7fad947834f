/* Keeps the profile in step with a session, and the actions that only a live profile has. */
#pragma once

#include "ui/tui/state.h"

/* The milliseconds until live_refresh has work, or -1 for never. */
int live_wait(const struct browser *browser);
/* Takes in what is new, if it is time to. */
void live_refresh(struct browser *browser);
/* Takes in what is new now, paused or not. */
void live_absorb(struct browser *browser);
/* False if it is not one of CONTEXT_LIVE's. */
bool live_act(struct browser *browser, enum action action);
/* Shows the first of the profile's notices that have not been told, and how many those are. For files too. */
void live_tell_notices(struct browser *browser);
