/* Which keys each action has now: the table's, as the settings file changes them. */
#pragma once

#include "core/base/error.h"
#include "ui/tui/config/actions.h"
#include "ui/tui/config/keys.h"

enum {
    KEYS_PER_ACTION = 6,
};

struct keymap {
    key_code keys[ACTION_COUNT][KEYS_PER_ACTION + 1]; /* each list ends in 0 */
};

void keymap_init(struct keymap *keymap);
/* Gives the action these keys, parted by spaces or commas, instead of its own; "none" leaves it without. Other actions
 * that would get in their way lose them. */
bool keymap_bind(struct keymap *keymap, enum action action, const char *keys, struct error *error);
bool keymap_holds(const struct keymap *keymap, enum action action, key_code key);
/* The name of the action's first key; "" if it has none. */
struct key_name keymap_first(const struct keymap *keymap, enum action action);
