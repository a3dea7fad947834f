#include "core/query/flame.h"

#include <math.h>

static void place_zoomed(const struct tree_model *model, uint32_t zoom, uint32_t width, flame_boxes *boxes) {
    uint32_t depth = 0;
    for (uint32_t row = zoom; row != ROOT_ROW; row = tree_model_row(model, row).parent)
        depth++;
    ARRAY_RESIZE(*boxes, (size_t)depth + 1, 0);
    for (uint32_t row = zoom; row != NONE; row = tree_model_row(model, row).parent, depth--)
        boxes->items[depth] = (struct flame_box){row, depth ? depth - 1 : NONE, depth, 0, width, 0};
}

void flame_lay_out(struct tree_model *model, uint32_t zoom, uint32_t width, uint32_t deepest, flame_boxes *boxes) {
    place_zoomed(model, zoom, width, boxes);
    uint64_t whole = tree_model_weight(model, zoom);
    if (!whole)
        return;
    double scale = width / (double)whole;
    for (size_t at = boxes->count - 1; at < boxes->count && boxes->items[at].depth < deepest; at++) {
        struct flame_box above = boxes->items[at];
        struct branch opened = tree_model_open(model, above.row);
        uint64_t before = 0;
        for (uint32_t row = opened.first_child; row < opened.first_child + opened.child_count; row++) {
            double start = above.start + (double)before * scale;
            before += tree_model_weight(model, row);
            double end = above.start + (double)before * scale;
            uint32_t left = (uint32_t)lround(start);
            uint32_t right = LESSER((uint32_t)lround(end), above.x + above.width);
            if (end - start >= 0.5 && right > left)
                ARRAY_PUSH(*boxes, {row, (uint32_t)at, above.depth + 1, left, right - left, start});
        }
    }
}

struct cost flame_matched_cost(const struct call_tree *tree, const bool *matches) {
    struct cost matched = {0};
    size_t open = 0;
    for (struct call_walk walk = {0}; call_walk_next(tree, &walk);) {
        const struct call_node *node = &tree->nodes.items[walk.node];
        if (!matches[node->key])
            continue;
        if (walk.leaving)
            open--;
        else if (open++ == 0)
            cost_add(&matched, node->total);
    }
    return matched;
}
