#include "core/query/diff_tree.h"

#include <math.h>

static const struct keys *keys_of(const struct diff_tree *lazy, const struct diff_row *row) {
    const struct analysis *after = &lazy->diff->sides[DIFF_AFTER];
    return row->instance ? &after->instances.keys : &after->tree.keys;
}

const struct keys *diff_tree_keys(const struct diff_tree *lazy, uint32_t row) {
    return keys_of(lazy, &lazy->rows.items[row]);
}

const char *diff_tree_label(const struct diff_tree *lazy, uint32_t row) {
    return keys_label(diff_tree_keys(lazy, row), lazy->rows.items[row].key);
}

uint8_t diff_tree_frames(const struct diff_tree *lazy, uint32_t row, enum diff_side side) {
    uint32_t branch = lazy->rows.items[row].branch[side];
    return branch == NONE ? 0 : lazy->sides[side].branches.items[branch].frames;
}

static bool has_self(const struct diff_row *row) {
    return !cost_is_zero(row->self[DIFF_BEFORE]) || !cost_is_zero(row->self[DIFF_AFTER]);
}

bool diff_tree_by_self(const struct diff_tree *lazy, const struct diff_row *row) {
    return lazy->order == ORDER_BY_SELF && (row->listed || (lazy->shape == SHAPE_CALLERS && has_self(row)));
}

static int compare_rows(const void *first, const void *second, void *context) {
    const struct diff_tree *lazy = context;
    const struct diff_row *a = first;
    const struct diff_row *b = second;
    int order = 0;
    if (diff_tree_by_self(lazy, a) || diff_tree_by_self(lazy, b))
        order = COMPARE(fabs(b->self_change.amount), fabs(a->self_change.amount));
    if (!order)
        order = COMPARE(fabs(b->total_change.amount), fabs(a->total_change.amount));
    if (!order)
        order = COMPARE(b->total[DIFF_AFTER].weight, a->total[DIFF_AFTER].weight);
    if (!order)
        order = COMPARE(a->self[DIFF_AFTER].weight, b->self[DIFF_AFTER].weight);
    if (!order)
        order = strcmp(keys_label(keys_of(lazy, a), a->key), keys_label(keys_of(lazy, b), b->key));
    return order ? order : COMPARE(a->key, b->key);
}

static void take_side(struct diff_tree *lazy, struct diff_row *row, enum diff_side side, uint32_t index) {
    const struct branch *branch = &lazy->sides[side].branches.items[index];
    row->branch[side] = index;
    row->self[side] = branch->self;
    row->total[side] = branch->total;
    row->key = branch->key;
    row->frames |= branch->frames;
    row->listed = branch->listed;
    row->instance = branch->instance;
    row->has_children |= branch->has_children;
}

static void measure_row(const struct diff_tree *lazy, struct diff_row *row) {
    row->self_change = diff_change(lazy->diff, row->self, lazy->measure);
    row->total_change = diff_change(lazy->diff, row->total, lazy->measure);
}

static void pair_children(struct diff_tree *lazy, uint32_t parent) {
    SCOPED(map_free) struct map row_of_key = {0};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        uint32_t above = lazy->rows.items[parent].branch[side];
        if (above == NONE)
            continue;
        lazy_tree_open(&lazy->sides[side], above);
        const struct branch *branches = lazy->sides[side].branches.items;
        for (uint32_t at = 0; at < branches[above].child_count; at++) {
            uint32_t child = branches[above].first_child + at;
            uint32_t row = map_get(&row_of_key, branches[child].key);
            if (row == NONE) {
                row = ARRAY_PUSH(lazy->rows, {.parent = parent, .branch = {NONE, NONE}});
                map_put(&row_of_key, branches[child].key, row);
            }
            take_side(lazy, &lazy->rows.items[row], side, child);
        }
    }
}

void diff_tree_open(struct diff_tree *lazy, uint32_t row) {
    if (lazy->rows.items[row].opened)
        return;
    size_t first = lazy->rows.count;
    pair_children(lazy, row);
    struct diff_row *parent = &lazy->rows.items[row];
    bool needs_self = lazy->shape == SHAPE_CALLERS && lazy->order == ORDER_BY_SELF && has_self(parent);
    size_t kept = first;
    for (size_t at = first; at < lazy->rows.count; at++) {
        struct diff_row child = lazy->rows.items[at];
        measure_row(lazy, &child);
        if (!needs_self || child.listed || has_self(&child))
            lazy->rows.items[kept++] = child;
    }
    lazy->rows.count = kept;
    parent->opened = true;
    parent->first_child = (uint32_t)first;
    parent->child_count = (uint32_t)(kept - first);
    parent->has_children = kept != first;
    qsort_r(lazy->rows.items + first, kept - first, sizeof *parent, compare_rows, lazy);
}

void diff_tree_init(struct diff_tree *lazy, const struct diff *diff, enum tree_shape shape, enum tree_order order,
                    enum diff_measure measure) {
    *lazy = (struct diff_tree){.diff = diff, .shape = shape, .order = order, .measure = measure};
    struct diff_row root = {.parent = NONE};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        /* By self, a side would leave out a path that the other side shows, and seem to have no cost there. */
        lazy_tree_init(&lazy->sides[side], &diff->sides[side], shape, ORDER_BY_CHILDREN);
        take_side(lazy, &root, side, ROOT_ROW);
    }
    measure_row(lazy, &root);
    ARRAY_PUSH(lazy->rows, root);
    diff_tree_open(lazy, ROOT_ROW);
}

void diff_tree_free(struct diff_tree *lazy) {
    ARRAY_FREE(lazy->rows);
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        lazy_tree_free(&lazy->sides[side]);
}
