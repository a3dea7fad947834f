#include "core/query/forest.h"

enum {
    SEEK_BUDGET = 64, /* the rows that one forest_seek opens */
};

void forest_init(struct forest *forest, const struct analysis *analysis, const struct diff *diff,
                 enum outline_shape shape, enum outline_order order, enum diff_measure measure) {
    *forest = (struct forest){.compares = diff != NULL};
    if (diff)
        diff_outline_init(&forest->diff, diff, shape, order, measure);
    else
        outline_init(&forest->outline, analysis, shape, order);
}

void forest_free(struct forest *forest) {
    outline_free(&forest->outline);
    diff_outline_free(&forest->diff);
}

static enum outline_shape shape_of(const struct forest *forest) {
    return forest->compares ? forest->diff.shape : forest->outline.shape;
}

static const struct analysis *analysis_of(const struct forest *forest) {
    return forest->compares ? &forest->diff.diff->sides[DIFF_AFTER] : forest->outline.analysis;
}

struct forest_row forest_row(const struct forest *forest, uint32_t row) {
    enum outline_order order = forest->compares ? forest->diff.order : forest->outline.order;
    bool by_self = row != OUTLINE_ROOT && shape_of(forest) == OUTLINE_CALLERS && order == ORDER_BY_SELF;
    if (!forest->compares) {
        const struct branch *at = &forest->outline.branches.items[row];
        return (struct forest_row){
            at->self,        at->total,  at->key,    at->parent,       at->first_child,
            at->child_count, at->frames, at->listed, at->has_children, by_self ? at->self.weight : at->total.weight};
    }
    const struct diff_row *at = &forest->diff.rows.items[row];
    const struct cost *ranked = by_self ? at->self : at->total;
    return (struct forest_row){at->self[DIFF_AFTER],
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

struct forest_row forest_open(struct forest *forest, uint32_t row) {
    if (forest->compares)
        diff_outline_open(&forest->diff, row);
    else
        outline_open(&forest->outline, row);
    return forest_row(forest, row);
}

size_t forest_work(const struct forest *forest) {
    return forest->outline.members.count + forest->diff.sides[DIFF_BEFORE].members.count +
           forest->diff.sides[DIFF_AFTER].members.count;
}

const struct keys *forest_keys(const struct forest *forest, uint32_t row) {
    return forest->compares ? diff_outline_keys(&forest->diff, row) : &outline_tree(&forest->outline, row)->keys;
}

const char *forest_label(const struct forest *forest, uint32_t row) {
    return row == OUTLINE_ROOT ? "all" : keys_label(forest_keys(forest, row), forest_row(forest, row).key);
}

const struct outline *forest_outline(const struct forest *forest, uint32_t row, uint32_t *branch) {
    *branch = row;
    if (!forest->compares)
        return &forest->outline;
    const uint32_t *branches = forest->diff.rows.items[row].branch;
    enum diff_side side = branches[DIFF_AFTER] == NONE ? DIFF_BEFORE : DIFF_AFTER;
    *branch = branches[side];
    return &forest->diff.sides[side];
}

uint64_t forest_identity(const struct forest *forest, uint32_t row) {
    if (forest_keys(forest, row)->grouping == GROUP_BY_FUNCTION)
        return forest_row(forest, row).key;
    return hash_text(forest_label(forest, row), 0);
}

void forest_path_of(const struct forest *forest, uint32_t row, forest_path *path) {
    path->count = 0;
    for (; row != OUTLINE_ROOT; row = forest_row(forest, row).parent)
        ARRAY_PUSH(*path, forest_identity(forest, row));
    ARRAY_REVERSE(*path);
}

index_array forest_keys_down_to(const struct forest *forest, uint32_t key) {
    const struct call_tree *tree = &analysis_of(forest)->tree;
    if (forest->compares && tree->totals.items[key].first_node == NONE)
        tree = &forest->diff.diff->sides[DIFF_BEFORE].tree;
    index_array keys = {0};
    uint32_t node = shape_of(forest) == OUTLINE_TOP_DOWN ? call_tree_heaviest_node(tree, key) : NONE;
    for (; node != NONE && node != CALL_TREE_ROOT; node = tree->nodes.items[node].parent)
        ARRAY_PUSH(keys, tree->nodes.items[node].key);
    ARRAY_REVERSE(keys);
    return keys;
}

void forest_path_to_function(const struct forest *forest, uint32_t function, forest_path *path) {
    const struct keys *keys = &analysis_of(forest)->tree.keys;
    path->count = 0;
    if (keys->grouping != GROUP_BY_FUNCTION)
        return;
    SCOPED(index_array_free)
    index_array way = forest_keys_down_to(forest, labels_row_function(&keys->labels, function));
    ARRAY_EACH (key, way)
        ARRAY_PUSH(*path, *key);
    if (!way.count)
        ARRAY_PUSH(*path, function);
}

static bool stands_for(const struct forest *forest, uint32_t row, uint64_t identity) {
    const struct keys *keys = forest_keys(forest, row);
    if (keys->grouping == GROUP_BY_FUNCTION && identity < keys->count)
        identity = labels_row_function(&keys->labels, (uint32_t)identity);
    return forest_identity(forest, row) == identity;
}

uint32_t forest_seek(struct forest *forest, uint32_t row, uint64_t identity) {
    SCOPED(index_array_free) index_array queue = {0};
    ARRAY_PUSH(queue, row);
    for (size_t next = 0; next < queue.count; next++) {
        struct forest_row above = forest_open(forest, queue.items[next]);
        bool lists = queue.items[next] == OUTLINE_ROOT && shape_of(forest) != OUTLINE_TOP_DOWN;
        for (uint32_t child = above.first_child; child < above.first_child + above.child_count; child++) {
            if (stands_for(forest, child, identity))
                return child;
            if (!lists && queue.count < SEEK_BUDGET && forest_row(forest, child).frames & FRAME_INLINED)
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

uint32_t forest_follow(struct forest *forest, const forest_path *path) {
    uint32_t row = OUTLINE_ROOT;
    ARRAY_EACH (identity, *path) {
        uint32_t next = forest_seek(forest, row, *identity);
        row = next == NONE ? row : next;
    }
    const struct analysis *analysis = analysis_of(forest);
    if (row != OUTLINE_ROOT || !path->count || !analysis->query.no_inlines)
        return row;
    uint32_t host = heaviest_host(analysis, ARRAY_LAST(*path));
    row = host == NONE ? NONE : forest_seek(forest, OUTLINE_ROOT, host);
    return row == NONE ? OUTLINE_ROOT : row;
}
