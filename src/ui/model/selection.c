#include "ui/model/selection.h"

void selection_free(struct selection *selection) {
    ARRAY_FREE(selection->path);
}

struct selection selection_copy(const struct selection *selection) {
    struct selection copy = *selection;
    copy.path = selection->is_group ? (index_array){0} : index_array_copy(&selection->path);
    copy.is_group = false;
    return copy;
}

struct selection selection_of_row(const struct row *row) {
    if (!row->is_group)
        return (struct selection){row->function, row->merged};
    return (struct selection){
        row->function,    .module = row->module, .file = row->place.file,  .line = row->place.line,
        .is_group = true, .group = row->key,     .identity = row->identity};
}

/* A flame graph's root, which stands for all samples, is no step of a path. */
static bool is_step(const struct result *result, size_t row) {
    return row < result->rows.count && result->rows.items[row].key != NONE;
}

struct selection selection_at(const struct result *result, size_t row) {
    if (!is_step(result, row))
        return (struct selection){.function = NONE};
    const struct row *rows = result->rows.items;
    struct selection selection = selection_of_row(&rows[row]);
    selection.shape = result->shape;
    selection.order = result->order;
    for (size_t at = row; !rows[row].listed && is_step(result, at); at = rows[at].parent)
        ARRAY_PUSH(selection.path, rows[at].key);
    ARRAY_REVERSE(selection.path);
    return selection;
}

void selection_path(const struct result *result, size_t row, tree_path *path) {
    path->count = 0;
    for (; is_step(result, row); row = result->rows.items[row].parent)
        ARRAY_PUSH(*path, result->rows.items[row].identity);
    ARRAY_REVERSE(*path);
}

uint32_t selection_key(const struct selection *selection, enum grouping grouping) {
    if (grouping == GROUP_BY_FUNCTION)
        return selection->function;
    return selection->is_group ? selection->group : NONE;
}
