/* Prints a comparison, as a table or as JSON. */
#pragma once

#include "core/query/diff_tree.h"

#include <stdio.h>

struct diff_printing {
    const char *files[DIFF_SIDES];
    bool unfolded;        /* each function is followed by its tree, as the lazy tree's shape has it */
    double percent_limit; /* rows below this share on both sides are left out; negative for the default */
};

void diff_print_text(FILE *out, struct diff_tree *lazy, const struct diff_printing *printing);
void diff_print_json(FILE *out, struct diff_tree *lazy, const struct diff_printing *printing);
