/* Joins profiles, so that several files open as one. */
#pragma once

#include "core/profile.h"

/* Adds all of `from` to `into`. Events of one name and unit become one, as do modules of one path and build-id. */
void profile_merge(struct profile *into, const struct profile *from);
