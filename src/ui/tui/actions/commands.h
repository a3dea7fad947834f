/* What a key does: it is offered to the view on top, and then to the behaviour that all views share. */
#pragma once

#include "ui/tui/state.h"

void commands_press(struct browser *browser, key_code key);
/* False if the action means nothing here. */
bool commands_act(struct browser *browser, enum action action);
/* By name or path. On a terminal without colours it is always mono. */
bool commands_use_theme(struct browser *browser, const char *name, struct error *error);
