/* Finds which functions and modules of one profile are which of another, across a rebuild. */
#pragma once

#include "core/profile.h"

/* For each of BEFORE's, its counterpart in AFTER, or NONE. No two functions have the same counterpart. */
struct diff_match {
    index_array functions, modules;
};

struct diff_match diff_match_find(const struct profile *before, const struct profile *after);
void diff_match_free(struct diff_match *match);
