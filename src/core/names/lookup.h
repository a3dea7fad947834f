/* Finds a function by what the user typed. */
#pragma once

#include "core/profile.h"

enum lookup_outcome {
    LOOKUP_FOUND,
    LOOKUP_AMBIGUOUS,
    LOOKUP_UNKNOWN,
};

struct lookup_choice {
    char *spelling; /* finds it alone, when typed */
    uint32_t function;
    bool merged; /* it stands for every instantiation of its template */
};

struct lookup {
    enum lookup_outcome outcome;
    /* The one found; or those that the text may mean, heaviest first; or the nearest, nearest first. */
    ARRAY(struct lookup_choice) choices;
    size_t left_out; /* how many more the text may mean */
};

/* Looks among the functions that are on some stack. `weights` is by function; those without any yield to the rest.
 *
 * The text may be a name in any template style, and may lack leading scopes, all template arguments, and spaces. It may
 * end in a signature, in what tells a row from its namesakes, or in " (MODULE)". Empty or folded arguments, as in
 * fold<> or fold<…>, mean every instantiation; with `merge`, so does a name without any. */
struct lookup lookup_function(const struct profile *profile, const uint64_t *weights, const char *text, bool merge);
void lookup_free(struct lookup *lookup);
