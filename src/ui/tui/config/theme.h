/* Themes: a style for each colour role, from a built-in INI file or the user's own. */
#pragma once

#include "core/base/array.h"
#include "ui/tui/config/roles.h"
#include "ui/tui/config/style.h"

struct theme {
    struct style styles[ROLE_COUNT];
    struct style basic_styles[ROLE_COUNT]; /* for terminals with fewer than 256 colours */
};

extern const char *const role_names[ROLE_COUNT];

/* By a file's path, by the name of one of the user's themes, or by that of a built-in one. */
bool theme_load(const char *name, struct theme *theme, struct error *error);
/* The built-in ones, then the user's. */
text_array theme_names(void);
