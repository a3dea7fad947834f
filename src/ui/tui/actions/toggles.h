/* The actions that change how the same samples are shown, or which event's. */
#pragma once

#include "ui/tui/state.h"

/* False if it is not one of them. */
bool toggles_act(struct browser *browser, enum action action);
