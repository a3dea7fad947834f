/* What a view's cursor is on, in terms that survive a change of query: a function, and the path that led to it. */
#pragma once

#include "core/query/query.h"
#include "ui/model/result.h"

struct selection {
    uint32_t function;  /* NONE for a row that is no one function, such as a module's */
    bool merged;        /* it stands for every instantiation of the function's template */
    const char *module; /* the path of a line's, file's or module's row; or NULL */

    /* The keys from a top row of a tree down to the row itself. Empty for the function as a whole. */
    index_array path;
    enum tree_shape shape;
    enum tree_order order;

    uint32_t file, line; /* of a row that is a source line; otherwise `line` is 0 */
    bool is_group;     /* the row is a line, file or module. A copy forgets that and the path, whose keys do not last */
    uint32_t group;    /* its key */
    uint64_t identity; /* and its identity */
};

void selection_free(struct selection *selection);
struct selection selection_copy(const struct selection *selection);
/* What a row stands for, without the path to it. */
struct selection selection_of_row(const struct row *row);
/* What one of a result's rows stands for, with its path. There need be no such row. */
struct selection selection_at(const struct result *result, size_t row);
/* Replaces `path` with the identities down to one of a result's rows. */
void selection_path(const struct result *result, size_t row, tree_path *path);
/* The key of the selection's row under the grouping that is in force; NONE if it is no row there. */
uint32_t selection_key(const struct selection *selection, enum grouping grouping);
