/* Keeps the profile in step with a session, and the actions that only a live profile has. */
#pragma once

#include "ui/tui/state.h"

/* The milliseconds until live_refresh has work, or -1 for never. */
int live_wait(const struct browser *browser);
/* Takes in what is new, if it is time to. */
void live_refresh(struct browser *browser);
/* Sets the time of the next refresh, by how long it has taken to draw the last. */
void live_schedule(struct browser *browser);
/* Takes in what is new now, paused or not. */
void live_absorb(struct browser *browser);
/* False if it is not one of CONTEXT_LIVE's. */
bool live_act(struct browser *browser, enum action action);
/* Acts on what an up-to-date summary has brought: the event that was awaited, and notices. For files too. */
void live_follow_summary(struct browser *browser);
