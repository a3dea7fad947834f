/* What a key does: it is offered to the view on top, and then to the behaviour that all views share. */
#pragma once

#include "ui/tui/state.h"

void commands_press(struct browser *browser, key_code key);
/* The first action that the key would try, or ACTION_COUNT. */
enum action commands_action_of(const struct browser *browser, key_code key);
/* Whether the input does the same before the query is answered as after it, and so need not wait for that. */
bool commands_need_no_rows(const struct browser *browser, struct input_event input);
/* False if the action means nothing here. */
bool commands_act(struct browser *browser, enum action action);
/* By name or path. On a terminal without colours it is always mono. */
bool commands_use_theme(struct browser *browser, const char *name, struct error *error);
