/* Matches the functions and modules of one profile with those of another, across a rebuild. */
#pragma once

#include "core/profile.h"

/* For each of BEFORE's functions, its counterpart in AFTER, or NONE. No two have the same. The caller frees it. */
index_array diff_match_functions(const struct profile *before, const struct profile *after);
/* The same for modules, given the result for functions. Several may have one counterpart. */
index_array diff_match_modules(const struct profile *before, const struct profile *after, const index_array *functions);
