/* Finds a row of a tree model again, by its path, after the query has changed. */
#include "core/query/tree_model.h"

enum {
    SEEK_BUDGET = 64, /* the rows that one tree_model_seek opens */
};

void tree_model_path_of(const struct tree_model *model, uint32_t row, tree_path *path) {
    path->count = 0;
    for (; row != ROOT_ROW; row = tree_model_row(model, row).parent)
        ARRAY_PUSH(*path, tree_model_identity(model, row));
    ARRAY_REVERSE(*path);
}

static bool stands_for(const struct tree_model *model, uint32_t row, uint64_t identity) {
    const struct keys *keys = tree_model_keys(model, row);
    if (keys->grouping == GROUP_BY_FUNCTION && identity < keys->count)
        identity = labels_row_function(&keys->labels, (uint32_t)identity);
    return tree_model_identity(model, row) == identity;
}

uint32_t tree_model_seek(struct tree_model *model, uint32_t row, uint64_t identity) {
    SCOPED(index_array_free) index_array queue = {0};
    ARRAY_PUSH(queue, row);
    for (size_t next = 0; next < queue.count; next++) {
        struct branch above = tree_model_open(model, queue.items[next]);
        bool lists = queue.items[next] == ROOT_ROW && model->shape != SHAPE_TOP_DOWN;
        for (uint32_t child = above.first_child; child < above.first_child + above.child_count; child++) {
            if (stands_for(model, child, identity))
                return child;
            if (!lists && queue.count < SEEK_BUDGET && tree_model_row(model, child).frames & FRAME_INLINED)
                ARRAY_PUSH(queue, child);
        }
    }
    return NONE;
}

static uint32_t heaviest_host(const struct analysis *analysis, uint64_t function) {
    const struct symbols *symbols = &analysis->profile->symbols;
    OWNED uint64_t *weights = memory_zeroed(symbols->functions.count, sizeof *weights);
    uint32_t heaviest = FUNCTION_UNKNOWN;
    for (size_t at = 0; at < analysis->costs.order.count; at++) {
        const struct frame *frame =
            &symbols->frames.items[symbols_frame_of(symbols, analysis->costs.order.items[at].address)];
        bool holds = false;
        for (; frame->caller != NONE; frame = &symbols->frames.items[frame->caller])
            holds |= frame->function == function;
        weights[frame->function] += holds ? stack_costs_total(&analysis->costs, at).weight : 0;
        if (weights[frame->function] > weights[heaviest])
            heaviest = frame->function;
    }
    return weights[heaviest] ? heaviest : NONE;
}

uint32_t tree_model_follow(struct tree_model *model, const tree_path *path) {
    uint32_t row = ROOT_ROW;
    ARRAY_EACH (identity, *path) {
        uint32_t next = tree_model_seek(model, row, *identity);
        row = next == NONE ? row : next;
    }
    const struct analysis *analysis = model->sides[DIFF_AFTER].analysis;
    if (row != ROOT_ROW || !path->count || !analysis->query.no_inlines)
        return row;
    uint32_t host = heaviest_host(analysis, ARRAY_LAST(*path));
    row = host == NONE ? NONE : tree_model_seek(model, ROOT_ROW, host);
    return row == NONE ? ROOT_ROW : row;
}

uint32_t tree_model_find(struct tree_model *model, uint32_t key, const index_array *keys) {
    const struct call_tree *tree = &model->sides[DIFF_AFTER].analysis->tree;
    uint32_t row_key = tree->keys.grouping == GROUP_BY_FUNCTION ? labels_row_function(&tree->keys.labels, key) : key;
    if (model->diff && tree->totals.items[row_key].heaviest_node == NONE)
        tree = &model->diff->sides[DIFF_BEFORE].tree;
    tree_path path = {0};
    uint32_t node = model->shape == SHAPE_TOP_DOWN && !keys ? tree->totals.items[row_key].heaviest_node : NONE;
    for (; node != NONE && node != CALL_TREE_ROOT; node = tree->nodes.items[node].parent)
        ARRAY_PUSH(path, keys_identity(&tree->keys, tree->nodes.items[node].key));
    ARRAY_REVERSE(path);
    for (size_t at = 0; keys && at < keys->count; at++)
        ARRAY_PUSH(path, keys_identity(&tree->keys, keys->items[at]));
    if (!path.count)
        ARRAY_PUSH(path, keys_identity(&tree->keys, key));
    uint32_t row = tree_model_follow(model, &path);
    ARRAY_FREE(path);
    return row;
}
