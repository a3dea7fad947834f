/* The breadcrumbs: what the filters in force are, in words. */
#pragma once

#include "ui/tui/state.h"

/* A few words for each. */
text_array breadcrumbs_words(const struct browser *browser);
