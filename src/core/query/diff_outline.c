#include "core/query/diff_outline.h"

#include <math.h>

static const struct keys *keys_of(const struct diff_outline *outline, const struct diff_row *row) {
    const struct analysis *after = &outline->diff->sides[DIFF_AFTER];
    return row->instance ? &after->instances.keys : &after->tree.keys;
}

const struct keys *diff_outline_keys(const struct diff_outline *outline, uint32_t row) {
    return keys_of(outline, &outline->rows.items[row]);
}

const char *diff_outline_label(const struct diff_outline *outline, uint32_t row) {
    return keys_label(diff_outline_keys(outline, row), outline->rows.items[row].key);
}

uint8_t diff_outline_frames(const struct diff_outline *outline, uint32_t row, enum diff_side side) {
    uint32_t branch = outline->rows.items[row].branch[side];
    return branch == NONE ? 0 : outline->sides[side].branches.items[branch].frames;
}

static bool has_self(const struct diff_row *row) {
    return !cost_is_zero(row->self[DIFF_BEFORE]) || !cost_is_zero(row->self[DIFF_AFTER]);
}

bool diff_outline_by_self(const struct diff_outline *outline, const struct diff_row *row) {
    return outline->order == ORDER_BY_SELF && (row->listed || (outline->shape == OUTLINE_CALLERS && has_self(row)));
}

static int compare_rows(const void *first, const void *second, void *context) {
    const struct diff_outline *outline = context;
    const struct diff_row *a = first;
    const struct diff_row *b = second;
    int order = 0;
    if (diff_outline_by_self(outline, a) || diff_outline_by_self(outline, b))
        order = COMPARE(fabs(b->self_change.amount), fabs(a->self_change.amount));
    if (!order)
        order = COMPARE(fabs(b->total_change.amount), fabs(a->total_change.amount));
    if (!order)
        order = COMPARE(b->total[DIFF_AFTER].weight, a->total[DIFF_AFTER].weight);
    if (!order)
        order = COMPARE(a->self[DIFF_AFTER].weight, b->self[DIFF_AFTER].weight);
    if (!order)
        order = strcmp(keys_label(keys_of(outline, a), a->key), keys_label(keys_of(outline, b), b->key));
    return order ? order : COMPARE(a->key, b->key);
}

static void take_side(struct diff_outline *outline, struct diff_row *row, enum diff_side side, uint32_t index) {
    const struct branch *branch = &outline->sides[side].branches.items[index];
    row->branch[side] = index;
    row->self[side] = branch->self;
    row->total[side] = branch->total;
    row->key = branch->key;
    row->frames |= branch->frames;
    row->listed = branch->listed;
    row->instance = branch->instance;
    row->has_children |= branch->has_children;
}

static void measure_row(const struct diff_outline *outline, struct diff_row *row) {
    row->self_change = diff_change(outline->diff, row->self, outline->measure);
    row->total_change = diff_change(outline->diff, row->total, outline->measure);
}

static void pair_children(struct diff_outline *outline, uint32_t parent) {
    SCOPED(map_free) struct map row_of_key = {0};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        uint32_t above = outline->rows.items[parent].branch[side];
        if (above == NONE)
            continue;
        outline_open(&outline->sides[side], above);
        const struct branch *branches = outline->sides[side].branches.items;
        for (uint32_t at = 0; at < branches[above].child_count; at++) {
            uint32_t child = branches[above].first_child + at;
            uint32_t row = map_get(&row_of_key, branches[child].key);
            if (row == NONE) {
                row = ARRAY_PUSH(outline->rows, {.parent = parent, .branch = {NONE, NONE}});
                map_put(&row_of_key, branches[child].key, row);
            }
            take_side(outline, &outline->rows.items[row], side, child);
        }
    }
}

void diff_outline_open(struct diff_outline *outline, uint32_t row) {
    if (outline->rows.items[row].opened)
        return;
    size_t first = outline->rows.count;
    pair_children(outline, row);
    struct diff_row *parent = &outline->rows.items[row];
    bool needs_self = outline->shape == OUTLINE_CALLERS && outline->order == ORDER_BY_SELF && has_self(parent);
    size_t kept = first;
    for (size_t at = first; at < outline->rows.count; at++) {
        struct diff_row child = outline->rows.items[at];
        measure_row(outline, &child);
        if (!needs_self || child.listed || has_self(&child))
            outline->rows.items[kept++] = child;
    }
    outline->rows.count = kept;
    parent->opened = true;
    parent->first_child = (uint32_t)first;
    parent->child_count = (uint32_t)(kept - first);
    parent->has_children = kept != first;
    qsort_r(outline->rows.items + first, kept - first, sizeof *parent, compare_rows, outline);
}

void diff_outline_init(struct diff_outline *outline, const struct diff *diff, enum outline_shape shape,
                       enum outline_order order, enum diff_measure measure) {
    *outline = (struct diff_outline){.diff = diff, .shape = shape, .order = order, .measure = measure};
    struct diff_row root = {.parent = NONE};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++) {
        /* By self, a side would leave out a path that the other side shows, and seem to have no cost there. */
        outline_init(&outline->sides[side], &diff->sides[side], shape, ORDER_BY_CHILDREN);
        take_side(outline, &root, side, OUTLINE_ROOT);
    }
    measure_row(outline, &root);
    ARRAY_PUSH(outline->rows, root);
    diff_outline_open(outline, OUTLINE_ROOT);
}

void diff_outline_free(struct diff_outline *outline) {
    ARRAY_FREE(outline->rows);
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        outline_free(&outline->sides[side]);
}
