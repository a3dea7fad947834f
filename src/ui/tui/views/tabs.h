/* The views that the number keys lead to. */
#pragma once

#include "ui/tui/state.h"

/* The function list, or the top-down tree; of a profile or a comparison. */
struct view *tree_view_create(bool top_down);
struct view *neighbours_view_create(void);
struct view *flame_view_create(void);
struct view *threads_view_create(void);
struct view *compared_threads_view_create(void);
