/* Prints a comparison, as a table or as JSON. */
#pragma once

#include "core/query/tree_model.h"

#include <jansson.h>
#include <stdio.h>

struct diff_printing {
    const char *files[DIFF_SIDES];
    bool unfolded;        /* each function is followed by its tree, as the tree's shape has it */
    double percent_limit; /* rows below this share on both sides are left out; negative for the default */
};

void diff_print_text(FILE *out, struct tree_model *tree, const struct diff_printing *printing);
/* Releases `gate`, which is the value of that field. */
void diff_print_json(FILE *out, struct tree_model *tree, const struct diff_printing *printing, json_t *gate);
