/* Builds a call tree, a large one in parts on all CPUs. */
#pragma once

#include "core/query/call_tree.h"

/* `tree` starts as all zeros, and stays with one profile and one `costs`. `templates` overrides the query's. It does
 * nothing if the result would be the same. False if it was cancelled, which leaves it clear. */
bool call_tree_build(struct call_tree *tree, const struct profile *profile, const struct stack_costs *costs,
                     const struct query *query, enum template_style templates, const struct progress *progress);
