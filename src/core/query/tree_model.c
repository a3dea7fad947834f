#include "core/query/tree_model.h"

enum {
    SEEK_BUDGET = 64, /* the rows that one tree_model_seek opens */
};

void tree_model_init(struct tree_model *model, const struct analysis *analysis, const struct diff *diff,
                     enum tree_shape shape, enum tree_order order, enum diff_measure measure) {
    *model = (struct tree_model){.compares = diff != NULL};
    if (diff)
        diff_tree_init(&model->diff, diff, shape, order, measure);
    else
        lazy_tree_init(&model->lazy, analysis, shape, order);
}

void tree_model_free(struct tree_model *model) {
    lazy_tree_free(&model->lazy);
    diff_tree_free(&model->diff);
}

static enum tree_shape shape_of(const struct tree_model *model) {
    return model->compares ? model->diff.shape : model->lazy.shape;
}

static const struct analysis *analysis_of(const struct tree_model *model) {
    return model->compares ? &model->diff.diff->sides[DIFF_AFTER] : model->lazy.analysis;
}

struct tree_row tree_model_row(const struct tree_model *model, uint32_t row) {
    enum tree_order order = model->compares ? model->diff.order : model->lazy.order;
    bool by_self = row != ROOT_ROW && shape_of(model) == SHAPE_CALLERS && order == ORDER_BY_SELF;
    if (!model->compares) {
        const struct branch *at = &model->lazy.branches.items[row];
        return (struct tree_row){
            at->self,        at->total,  at->key,    at->parent,       at->first_child,
            at->child_count, at->frames, at->listed, at->has_children, by_self ? at->self.weight : at->total.weight};
    }
    const struct diff_row *at = &model->diff.rows.items[row];
    const struct cost *ranked = by_self ? at->self : at->total;
    return (struct tree_row){at->self[DIFF_AFTER],
                             at->total[DIFF_AFTER],
                             at->key,
                             at->parent,
                             at->first_child,
                             at->child_count,
                             at->frames,
                             at->listed,
                             at->has_children,
                             ranked[DIFF_BEFORE].weight + ranked[DIFF_AFTER].weight};
}

struct tree_row tree_model_open(struct tree_model *model, uint32_t row) {
    if (model->compares)
        diff_tree_open(&model->diff, row);
    else
        lazy_tree_open(&model->lazy, row);
    return tree_model_row(model, row);
}

size_t tree_model_work(const struct tree_model *model) {
    return model->lazy.members.count + model->diff.sides[DIFF_BEFORE].members.count +
           model->diff.sides[DIFF_AFTER].members.count;
}

const struct keys *tree_model_keys(const struct tree_model *model, uint32_t row) {
    return model->compares ? diff_tree_keys(&model->diff, row) : &lazy_tree_call_tree(&model->lazy, row)->keys;
}

const char *tree_model_label(const struct tree_model *model, uint32_t row) {
    return keys_label(tree_model_keys(model, row), tree_model_row(model, row).key);
}

const struct lazy_tree *tree_model_side(const struct tree_model *model, uint32_t row, uint32_t *branch) {
    *branch = row;
    if (!model->compares)
        return &model->lazy;
    const uint32_t *branches = model->diff.rows.items[row].branch;
    enum diff_side side = branches[DIFF_AFTER] == NONE ? DIFF_BEFORE : DIFF_AFTER;
    *branch = branches[side];
    return &model->diff.sides[side];
}

uint64_t tree_model_identity(const struct tree_model *model, uint32_t row) {
    return keys_identity(tree_model_keys(model, row), tree_model_row(model, row).key);
}

void tree_model_path_of(const struct tree_model *model, uint32_t row, tree_path *path) {
    path->count = 0;
    for (; row != ROOT_ROW; row = tree_model_row(model, row).parent)
        ARRAY_PUSH(*path, tree_model_identity(model, row));
    ARRAY_REVERSE(*path);
}

index_array tree_model_keys_down_to(const struct tree_model *model, uint32_t key) {
    const struct call_tree *tree = &analysis_of(model)->tree;
    if (model->compares && tree->totals.items[key].first_node == NONE)
        tree = &model->diff.diff->sides[DIFF_BEFORE].tree;
    index_array keys = {0};
    uint32_t node = shape_of(model) == SHAPE_TOP_DOWN ? tree->totals.items[key].heaviest_node : NONE;
    for (; node != NONE && node != CALL_TREE_ROOT; node = tree->nodes.items[node].parent)
        ARRAY_PUSH(keys, tree->nodes.items[node].key);
    ARRAY_REVERSE(keys);
    return keys;
}

void tree_model_path_to_function(const struct tree_model *model, uint32_t function, tree_path *path) {
    const struct keys *keys = &analysis_of(model)->tree.keys;
    path->count = 0;
    if (keys->grouping != GROUP_BY_FUNCTION)
        return;
    SCOPED(index_array_free)
    index_array way = tree_model_keys_down_to(model, labels_row_function(&keys->labels, function));
    ARRAY_EACH (key, way)
        ARRAY_PUSH(*path, *key);
    if (!way.count)
        ARRAY_PUSH(*path, function);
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
        struct tree_row above = tree_model_open(model, queue.items[next]);
        bool lists = queue.items[next] == ROOT_ROW && shape_of(model) != SHAPE_TOP_DOWN;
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
        weights[frame->function] += holds ? analysis->costs.reach.items[at] : 0;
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
    const struct analysis *analysis = analysis_of(model);
    if (row != ROOT_ROW || !path->count || !analysis->query.no_inlines)
        return row;
    uint32_t host = heaviest_host(analysis, ARRAY_LAST(*path));
    row = host == NONE ? NONE : tree_model_seek(model, ROOT_ROW, host);
    return row == NONE ? ROOT_ROW : row;
}
