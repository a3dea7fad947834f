/* Patterns over function names: POSIX extended regular expressions. */
#pragma once

#include "core/base/error.h"

#include <regex.h>

/* `flags` adds to regcomp's, as REG_ICASE does. On success the caller calls regfree. */
bool pattern_compile(regex_t *pattern, const char *text, int flags, struct error *error);
bool pattern_matches(const regex_t *pattern, const char *name);
