/* Says what, other than the program, may make the two sides of a comparison differ. */
#pragma once

#include "core/profile.h"

/* Adds notices to `joined`. `modules` is from diff_match_modules. */
void diff_note_differences(struct trace *joined, const struct profile *before, const struct profile *after,
                           const index_array *modules);
