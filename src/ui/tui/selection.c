#include "ui/tui/selection.h"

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

struct selection selection_of_branch(const struct outline *outline, uint32_t branch) {
    if (branch == OUTLINE_ROOT)
        return (struct selection){.function = NONE};
    const struct branch *branches = outline->branches.items;
    const struct keys *keys = &outline_tree(outline, branch)->keys;
    struct selection selection = selection_of_key(outline->analysis, keys, branches[branch].key);
    selection.shape = outline->shape;
    selection.order = outline->order;
    if (branches[branch].listed)
        return selection;
    size_t depth = 0;
    for (uint32_t above = branch; above != OUTLINE_ROOT; above = branches[above].parent)
        depth++;
    ARRAY_RESIZE(selection.path, depth, 0);
    for (uint32_t above = branch; above != OUTLINE_ROOT; above = branches[above].parent)
        selection.path.items[--depth] = branches[above].key;
    return selection;
}

uint8_t *selection_scope(const struct selection *selection, const struct analysis *analysis,
                         const struct call_tree **tree) {
    *tree = &analysis->tree;
    if (!selection->path.count)
        return NULL;
    SCOPED(outline_free) struct outline outline;
    outline_init(&outline, analysis, selection->shape, selection->order);
    uint32_t branch = OUTLINE_ROOT;
    ARRAY_EACH (key, selection->path) {
        branch = outline_child(&outline, branch, *key);
        if (branch == NONE)
            return NULL;
    }
    *tree = outline_tree(&outline, branch);
    return outline_scope(&outline, branch);
}

/* `row` itself if it has no such child. */
static uint32_t step_to_key(struct forest *forest, uint32_t row, uint32_t key) {
    struct forest_row above = forest_open(forest, row);
    for (uint32_t child = above.first_child; child < above.first_child + above.child_count; child++)
        if (forest_row(forest, child).key == key)
            return child;
    return row;
}

static uint32_t find_group(const struct selection *selection, struct forest *forest, enum outline_shape shape) {
    if (shape != OUTLINE_TOP_DOWN)
        return step_to_key(forest, OUTLINE_ROOT, selection->group);
    SCOPED(index_array_free)
    index_array keys = selection->shape == shape && selection->path.count
                           ? index_array_copy(&selection->path)
                           : forest_keys_down_to(forest, selection->group);
    uint32_t row = OUTLINE_ROOT;
    ARRAY_EACH (key, keys)
        row = step_to_key(forest, row, *key);
    return row;
}

uint32_t selection_find(const struct selection *selection, struct forest *forest, enum outline_shape shape) {
    if (selection->is_group)
        return find_group(selection, forest, shape);
    forest_path path = {0};
    if (shape == OUTLINE_TOP_DOWN && selection->shape == shape)
        ARRAY_EACH (key, selection->path)
            ARRAY_PUSH(path, *key);
    if (!path.count)
        forest_path_to_function(forest, selection->function, &path);
    uint32_t row = forest_follow(forest, &path);
    ARRAY_FREE(path);
    return row;
}

uint32_t selection_key(const struct selection *selection, enum grouping grouping) {
    if (grouping == GROUP_BY_FUNCTION)
        return selection->function;
    return selection->is_group ? selection->group : NONE;
}
