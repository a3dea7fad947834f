#include "core/query/tree_model.h"

#include <math.h>

static bool has_self(const struct diff_row *row) {
    return !cost_is_zero(row->change.self[DIFF_BEFORE]) || !cost_is_zero(row->change.self[DIFF_AFTER]);
}

static bool is_by_self(const struct tree_model *model, bool listed, bool has_self_cost) {
    return model->order == ORDER_BY_SELF && (listed || (model->shape == SHAPE_CALLERS && has_self_cost));
}

bool tree_model_by_self(const struct tree_model *model, uint32_t row) {
    struct branch at = tree_model_row(model, row);
    return is_by_self(model, at.listed, model->diff ? has_self(&model->diff_rows.items[row]) : !cost_is_zero(at.self));
}

uint64_t tree_model_weight(const struct tree_model *model, uint32_t row) {
    bool by_self = row != ROOT_ROW && model->shape == SHAPE_CALLERS && model->order == ORDER_BY_SELF;
    if (!model->diff)
        return by_self ? tree_model_row(model, row).self.weight : tree_model_row(model, row).total.weight;
    const struct row_change *change = &model->diff_rows.items[row].change;
    const struct cost *costs = by_self ? change->self : change->total;
    return costs[DIFF_BEFORE].weight + costs[DIFF_AFTER].weight;
}

const struct lazy_tree *tree_model_side(const struct tree_model *model, uint32_t row, uint32_t *branch) {
    enum diff_side side =
        model->diff && model->diff_rows.items[row].sides[DIFF_AFTER] == NONE ? DIFF_BEFORE : DIFF_AFTER;
    *branch = model->diff ? model->diff_rows.items[row].sides[side] : row;
    return &model->sides[side];
}

static int compare_rows(const void *first, const void *second, void *context) {
    const struct tree_model *model = context;
    const struct diff_row *a = first;
    const struct diff_row *b = second;
    const struct analysis *after = &model->diff->sides[DIFF_AFTER];
    const struct keys *keys = a->branch.instance ? &after->instances.keys : &after->tree.keys;
    int order = 0;
    if (is_by_self(model, a->branch.listed, has_self(a) || has_self(b)))
        order = COMPARE(fabs(b->change.self_change.amount), fabs(a->change.self_change.amount));
    if (!order)
        order = COMPARE(fabs(b->change.total_change.amount), fabs(a->change.total_change.amount));
    if (!order)
        order = COMPARE(b->branch.total.weight, a->branch.total.weight);
    if (!order)
        order = COMPARE(a->branch.self.weight, b->branch.self.weight);
    if (!order)
        order = strcmp(keys_label(keys, a->branch.key), keys_label(keys, b->branch.key));
    return order ? order : COMPARE(a->branch.key, b->branch.key);
}

static void take_side(struct tree_model *model, struct diff_row *row, enum diff_side side, uint32_t index) {
    const struct branch *branch = &model->sides[side].branches.items[index];
    row->sides[side] = index;
    row->change.self[side] = branch->self;
    row->change.total[side] = branch->total;
    row->change.frames[side] = branch->frames;
    row->branch = (struct branch){row->change.self[DIFF_AFTER],
                                  row->change.total[DIFF_AFTER],
                                  branch->key,
                                  row->branch.parent,
                                  .frames = row->branch.frames | branch->frames,
                                  .listed = branch->listed,
                                  .instance = branch->instance,
                                  .has_children = row->branch.has_children || branch->has_children};
}

static void measure_row(const struct tree_model *model, struct row_change *change) {
    change->self_change = diff_change(model->diff, change->self, model->measure);
    change->total_change = diff_change(model->diff, change->total, model->measure);
}

static void pair_children(struct tree_model *model, uint32_t parent) {
    SCOPED(map_free) struct map row_of_key = {0};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        uint32_t above = model->diff_rows.items[parent].sides[side];
        if (above == NONE)
            continue;
        lazy_tree_open(&model->sides[side], above);
        const struct branch *branches = model->sides[side].branches.items;
        for (uint32_t at = 0; at < branches[above].child_count; at++) {
            uint32_t child = branches[above].first_child + at;
            uint32_t row = map_get(&row_of_key, branches[child].key);
            if (row == NONE) {
                row = ARRAY_PUSH(model->diff_rows, {.branch.parent = parent, .sides = {NONE, NONE}});
                map_put(&row_of_key, branches[child].key, row);
            }
            take_side(model, &model->diff_rows.items[row], side, child);
        }
    }
}

static void open_diff_row(struct tree_model *model, uint32_t row) {
    size_t first = model->diff_rows.count;
    pair_children(model, row);
    struct diff_row *rows = model->diff_rows.items;
    bool needs_self = is_by_self(model, false, has_self(&rows[row]));
    size_t kept = first;
    for (size_t at = first; at < model->diff_rows.count; at++) {
        measure_row(model, &rows[at].change);
        if (!needs_self || rows[at].branch.listed || has_self(&rows[at]))
            rows[kept++] = rows[at];
    }
    model->diff_rows.count = kept;
    rows[row].branch.opened = true;
    rows[row].branch.first_child = (uint32_t)first;
    rows[row].branch.child_count = (uint32_t)(kept - first);
    rows[row].branch.has_children = kept != first;
    qsort_r(rows + first, kept - first, sizeof *rows, compare_rows, model);
}

struct branch tree_model_open(struct tree_model *model, uint32_t row) {
    if (!model->diff)
        lazy_tree_open(&model->sides[DIFF_AFTER], row);
    else if (!tree_model_row(model, row).opened)
        open_diff_row(model, row);
    return tree_model_row(model, row);
}

void tree_model_close(struct tree_model *model, uint32_t row) {
    if (!model->diff) {
        lazy_tree_close(&model->sides[DIFF_AFTER], row);
        return;
    }
    struct diff_row *closing = &model->diff_rows.items[row];
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        if (closing->sides[side] != NONE)
            lazy_tree_close(&model->sides[side], closing->sides[side]);
    model->diff_rows.count = closing->branch.first_child;
    closing->branch.opened = false;
}

void tree_model_init(struct tree_model *model, const struct analysis *analysis, const struct diff *diff,
                     enum tree_shape shape, enum tree_order order, enum diff_measure measure) {
    *model = (struct tree_model){diff, shape, order, measure};
    if (!diff) {
        lazy_tree_init(&model->sides[DIFF_AFTER], analysis, shape, order);
        return;
    }
    struct diff_row root = {.branch.parent = NONE};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        /* By self, a side would leave out a path that the other side shows, and seem to have no cost there. */
        lazy_tree_init(&model->sides[side], &diff->sides[side], shape, ORDER_BY_CHILDREN);
        take_side(model, &root, side, ROOT_ROW);
    }
    measure_row(model, &root.change);
    ARRAY_PUSH(model->diff_rows, root);
    open_diff_row(model, ROOT_ROW);
}

void tree_model_free(struct tree_model *model) {
    ARRAY_FREE(model->diff_rows);
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        lazy_tree_free(&model->sides[side]);
}
