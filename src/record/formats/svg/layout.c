#include "record/formats/svg/layout.h"

#include <math.h>

enum {
    MOST_NARROW_BOXES = 10000,
};

/* It lowers the limit a decade at a time. In a diff it counts a row once for each side, and so errs to fewer boxes. */
static double choose_least_weight(const struct tree_model *tree, double visible) {
    size_t by_decade[20] = {0};
    for (enum diff_side side = tree->diff ? DIFF_BEFORE : DIFF_AFTER; side < DIFF_SIDES; side++) {
        ARRAY_EACH (node, tree->sides[side].analysis->tree.nodes) {
            double weight = (double)node->total.weight * (tree->diff ? DIFF_SIDES : 1);
            if (node->total.weight && weight < visible)
                by_decade[(size_t)log10(visible / weight)]++;
        }
    }
    size_t count = 0;
    for (size_t decade = 0; decade < COUNT_OF(by_decade) && (count += by_decade[decade]) <= MOST_NARROW_BOXES; decade++)
        visible /= 10;
    return visible;
}

struct naming {
    const struct tree_model *tree;
    const text_array *names;
};

static int compare_last_name_first(const void *first, const void *second, void *context) {
    const struct naming *naming = context;
    return strcmp(naming->names->items[tree_model_row(naming->tree, ((const struct box *)second)->row).key],
                  naming->names->items[tree_model_row(naming->tree, ((const struct box *)first)->row).key]);
}

struct svg_layout layout_make(struct tree_model *tree, const text_array *names, double least_width) {
    double whole = (double)tree_model_weight(tree, ROOT_ROW);
    double least_weight = choose_least_weight(tree, least_width * whole);
    struct svg_layout layout = {0};
    ARRAY(struct box) pending = {0};
    ARRAY_PUSH(pending, {ROOT_ROW, 0, 0, 1});
    while (pending.count) {
        struct box box = pending.items[--pending.count];
        ARRAY_PUSH(layout.boxes, box);
        layout.deepest = GREATER(layout.deepest, box.depth);
        struct branch opened = tree_model_open(tree, box.row);
        size_t first = pending.count;
        for (uint32_t row = opened.first_child; row < opened.first_child + opened.child_count; row++) {
            double weight = (double)tree_model_weight(tree, row);
            if (weight >= least_weight)
                ARRAY_PUSH(pending, {row, box.depth + 1, 0, weight / whole});
            else
                layout.omitted += weight / whole;
        }
        qsort_r(pending.items + first, pending.count - first, sizeof box, compare_last_name_first,
                &(struct naming){tree, names});
        for (size_t at = pending.count; at-- > first; box.start += pending.items[at].width)
            pending.items[at].start = box.start;
    }
    ARRAY_FREE(pending);
    return layout;
}

void layout_free(struct svg_layout *layout) {
    ARRAY_FREE(layout->boxes);
}
