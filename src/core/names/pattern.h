/* Patterns over function names: POSIX extended regular expressions. */
#pragma once

#include "core/base/error.h"

#include <regex.h>

/* `flags` adds to regcomp's, as REG_ICASE does. On success the caller calls regfree. */
bool pattern_compile(regex_t *pattern, const char *text, int flags, struct error *error);
bool pattern_matches(const regex_t *pattern, const char *name);

/* What the user searches for. All zeros is no search. */
struct search {
    char *text;
    regex_t pattern;
    bool is_pattern, ignore_case;
};

void search_clear(struct search *search);
/* NULL or "" clears it. A text without capitals ignores case. */
void search_set(struct search *search, const char *text);
/* False for a NULL text, and while there is no search. */
bool search_matches(const struct search *search, const char *text);
