/* The user's defaults and key bindings, from $XDG_CONFIG_HOME/tuiprof/settings.ini. */
#pragma once

#include "core/names/templates.h"
#include "ui/tui/config/keymap.h"

/* The views that the number keys lead to. */
enum tab {
    TAB_FUNCTIONS,
    TAB_TOP_DOWN,
    TAB_NEIGHBOURS,
    TAB_FLAME,
    TAB_THREADS,
    TAB_COUNT,
};

/* The browser keeps its toggles here too, so each holds what is now in force. */
struct settings {
    char *theme;           /* NULL if none is chosen */
    char *ownership_rules; /* see core/names/ownership.h */
    enum tab view;
    enum template_style templates;
    bool children;        /* sort by children, not by self */
    bool other_direction; /* unfold into callees under self, and into callers under children */
    bool inlines;
    bool absolute_percent; /* of the whole event, not of what the filters leave */
    bool intel_syntax;
    bool diff_shares;
    bool flame_root_on_top;
    bool hide_standard_library; /* at the start */
    bool mouse, ascii;
    struct keymap keymap;
};

/* The defaults, then what the file says if there is one. Whether it succeeds or not, `settings` is to be freed. */
bool settings_load(struct settings *settings, struct error *error);
void settings_free(struct settings *settings);
