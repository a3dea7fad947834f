#include "core/names/pattern.h"

bool pattern_compile(regex_t *pattern, const char *text, int flags, struct error *error) {
    int status = regcomp(pattern, text, REG_EXTENDED | REG_NOSUB | flags);
    if (status == 0)
        return true;
    char reason[128];
    regerror(status, pattern, reason, sizeof reason);
    return FAIL_AS(error, ERROR_USAGE,
                   "'%s' is not a regular expression: %s. Put \\ before any of ( [ { * + ? that is part of a name",
                   text, reason);
}

bool pattern_matches(const regex_t *pattern, const char *name) {
    return regexec(pattern, name, 0, NULL, 0) == 0;
}
