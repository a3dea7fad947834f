#include "ui/tui/views/selection.h"

void selection_free(struct selection *selection) {
    ARRAY_FREE(selection->path);
}

struct selection selection_copy(const struct selection *selection) {
    struct selection copy = *selection;
    copy.path = selection->is_group ? (index_array){0} : index_array_copy(&selection->path);
    copy.is_group = false;
    return copy;
}

/* A source line nearly always lies in one function, or in the instantiations of one template. */
static uint32_t function_of_line(const struct analysis *analysis, uint32_t key) {
    const struct symbols *symbols = &analysis->profile->symbols;
    const struct call_tree *tree = &analysis->tree;
    uint32_t node = call_tree_heaviest_node(tree, key);
    if (node == NONE)
        return NONE;
    uint32_t address = analysis->costs.order.items[tree->nodes.items[node].entry].address;
    for (uint32_t frame = symbols_frame_of(symbols, address); frame != NONE;
         frame = symbols->frames.items[frame].caller)
        if (tree->keys.of_frame.items[frame] == key)
            return symbols->frames.items[frame].function;
    return NONE;
}

struct selection selection_of_key(const struct analysis *analysis, const struct keys *keys, uint32_t key) {
    if (keys->grouping == GROUP_BY_FUNCTION)
        return (struct selection){.function = key, .merged = labels_is_merged(&keys->labels, key)};
    struct selection selection = {
        .function = NONE, .module = keys_module(keys, analysis->profile, key), .is_group = true, .group = key};
    if (keys->grouping == GROUP_BY_LINE) {
        selection.function = function_of_line(analysis, key);
        selection.file = keys->groups.items[key].file;
        selection.line = keys->groups.items[key].line;
    }
    return selection;
}

struct selection selection_of_branch(const struct lazy_tree *lazy, uint32_t branch) {
    if (branch == ROOT_ROW)
        return (struct selection){.function = NONE};
    const struct branch *branches = lazy->branches.items;
    const struct keys *keys = &lazy_tree_call_tree(lazy, branch)->keys;
    struct selection selection = selection_of_key(lazy->analysis, keys, branches[branch].key);
    selection.shape = lazy->shape;
    selection.order = lazy->order;
    if (branches[branch].listed)
        return selection;
    size_t depth = 0;
    for (uint32_t above = branch; above != ROOT_ROW; above = branches[above].parent)
        depth++;
    ARRAY_RESIZE(selection.path, depth, 0);
    for (uint32_t above = branch; above != ROOT_ROW; above = branches[above].parent)
        selection.path.items[--depth] = branches[above].key;
    return selection;
}

uint8_t *selection_scope(const struct selection *selection, const struct analysis *analysis,
                         const struct call_tree **tree) {
    *tree = &analysis->tree;
    if (!selection->path.count)
        return NULL;
    SCOPED(lazy_tree_free) struct lazy_tree lazy;
    lazy_tree_init(&lazy, analysis, selection->shape, selection->order);
    uint32_t branch = ROOT_ROW;
    ARRAY_EACH (key, selection->path) {
        branch = lazy_tree_child(&lazy, branch, *key);
        if (branch == NONE)
            return NULL;
    }
    *tree = lazy_tree_call_tree(&lazy, branch);
    return lazy_tree_scope(&lazy, branch);
}

/* `row` itself if it has no such child. */
static uint32_t step_to_key(struct tree_model *model, uint32_t row, uint32_t key) {
    struct model_row above = tree_model_open(model, row);
    for (uint32_t child = above.first_child; child < above.first_child + above.child_count; child++)
        if (tree_model_row(model, child).key == key)
            return child;
    return row;
}

static uint32_t find_group(const struct selection *selection, struct tree_model *model, enum tree_shape shape) {
    if (shape != SHAPE_TOP_DOWN)
        return step_to_key(model, ROOT_ROW, selection->group);
    SCOPED(index_array_free)
    index_array keys = selection->shape == shape && selection->path.count
                           ? index_array_copy(&selection->path)
                           : tree_model_keys_down_to(model, selection->group);
    uint32_t row = ROOT_ROW;
    ARRAY_EACH (key, keys)
        row = step_to_key(model, row, *key);
    return row;
}

uint32_t selection_find(const struct selection *selection, struct tree_model *model, enum tree_shape shape) {
    if (selection->is_group)
        return find_group(selection, model, shape);
    tree_path path = {0};
    if (shape == SHAPE_TOP_DOWN && selection->shape == shape)
        ARRAY_EACH (key, selection->path)
            ARRAY_PUSH(path, *key);
    if (!path.count)
        tree_model_path_to_function(model, selection->function, &path);
    uint32_t row = tree_model_follow(model, &path);
    ARRAY_FREE(path);
    return row;
}

uint32_t selection_key(const struct selection *selection, enum grouping grouping) {
    if (grouping == GROUP_BY_FUNCTION)
        return selection->function;
    return selection->is_group ? selection->group : NONE;
}
