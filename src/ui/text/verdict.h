/* Prints a comparison for continuous integration: the gate's verdict, and a table for a pull request. */
#pragma once

#include "core/query/gate.h"

#include <jansson.h>
#include <stdio.h>

/* `tree` is the one that the gate judged. */
void verdict_print_text(FILE *out, struct tree_model *tree, const struct gate *gate);
json_t *verdict_json(const struct tree_model *tree, const struct gate *gate);
/* `gate` may be NULL. Rows below `percent_limit` on both sides are left out. */
void verdict_print_markdown(FILE *out, struct tree_model *tree, const struct gate *gate, double percent_limit);
