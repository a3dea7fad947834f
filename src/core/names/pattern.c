#include "core/names/pattern.h"

#include "core/base/text.h"

#include <ctype.h>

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

void search_clear(struct search *search) {
    if (search->is_pattern)
        regfree(&search->pattern);
    free(search->text);
    search->text = NULL;
    search->is_pattern = false;
}

void search_set(struct search *search, const char *text) {
    search_clear(search);
    if (!text || !*text)
        return;
    search->text = text_copy(text);
    search->ignore_case = true;
    for (const char *letter = text; *letter; letter++)
        search->ignore_case &= !isupper((unsigned char)*letter);
    /* A name such as "[truncated]" or "operator[]" is a pattern too, and as one it would match nearly everything. */
    bool bracketed_name = *text == '[' && !strpbrk(text, "-^*+?{|");
    search->is_pattern =
        !bracketed_name && strpbrk(text, "^$.*+?[(|{\\") &&
        regcomp(&search->pattern, text, REG_EXTENDED | REG_NOSUB | (search->ignore_case ? REG_ICASE : 0)) == 0;
}

bool search_matches(const struct search *search, const char *text) {
    if (!search->text || !text)
        return false;
    /* Names are full of brackets and stars, so what was typed also counts as plain text. */
    if (search->ignore_case ? strcasestr(text, search->text) : strstr(text, search->text))
        return true;
    return search->is_pattern && pattern_matches(&search->pattern, text);
}
