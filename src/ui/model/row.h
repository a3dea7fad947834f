/* Describes a function, a key or a tree's row as a struct row, for the browser's results and for reports alike. */
#pragma once

#include "core/query/tree_model.h"
#include "sym/code/source_text.h"
#include "ui/model/result.h"

/* Both without costs. A function's has no label either. */
struct row row_of_function(const struct profile *profile, uint32_t id);
struct row row_of_key(const struct analysis *analysis, const struct keys *keys, uint32_t key);
/* Without `call`, `parent` and `depth`. `result` comes to own a diff's `change`, and is otherwise not used. */
struct row row_of_tree(const struct tree_model *tree, uint32_t row, struct result *result);
/* False if the row has none. */
bool row_find_call(const struct tree_model *tree, uint32_t row, struct call *call);
/* Does nothing unless the row is a source line. The shelf must outlive the row. */
void row_add_source(struct row *row, const struct profile *profile, struct source_shelf *shelf);
/* Fills in only the costs, and what it takes to read them, which is quick. */
void row_of_branch(const struct tree_model *tree, uint32_t row, struct row *made);
