#include "ui/tui/config/actions.h"

#define ACTION_ROW(constant, context, name, keys, help) {CONTEXT_##context, name, keys, help},
const struct action_row action_rows[ACTION_COUNT] = {ACTIONS(ACTION_ROW)};

const char *context_title(enum context context) {
    static const char *const titles[CONTEXT_COUNT] = {
        "Everywhere",          "Views and toggles", "Filters", "Live",     "Function list and trees",
        "Callers and callees", "Flame graph",       "Threads", "Annotate", "Picker",
    };
    return titles[context];
}
