/* What a view's cursor is on, in terms that outlive an analysis_update: a function, and the path that led to it. */
#pragma once

#include "core/query/tree_model.h"

struct selection {
    uint32_t function;           /* NONE for a row that is no one function, such as a module's */
    bool merged;                 /* it stands for every instantiation of the function's template */
    const struct module *module; /* of a row that is no function, or NULL; good only until the profile grows */

    /* The keys from a top row of a lazy tree down to the row itself. Empty for the function as a whole. */
    index_array path;
    enum tree_shape shape;
    enum tree_order order;

    uint32_t file, line; /* of a row that is a source line; otherwise `line` is 0 */
    bool is_group;  /* the row is a line, file or module. A copy forgets that and the path, whose keys do not last */
    uint32_t group; /* its key */
};

void selection_free(struct selection *selection);
struct selection selection_copy(const struct selection *selection);
/* What a key as a whole, or a lazy tree's row, stands for. */
struct selection selection_of_key(const struct analysis *analysis, const struct keys *keys, uint32_t key);
struct selection selection_of_branch(const struct lazy_tree *lazy, uint32_t branch);

/* lazy_tree_scope's marks for the path as the analysis now is, and the tree whose nodes they mark. NULL if the path is
 * empty or leads nowhere any more. The caller frees the result. */
uint8_t *selection_scope(const struct selection *selection, const struct analysis *analysis,
                         const struct call_tree **tree);
/* The row of a tree model of this shape that is most like the selection; ROOT_ROW if there is none. */
uint32_t selection_find(const struct selection *selection, struct tree_model *model, enum tree_shape shape);
/* The key of the selection's row under the grouping that is in force; NONE if it is no row there. */
uint32_t selection_key(const struct selection *selection, enum grouping grouping);
