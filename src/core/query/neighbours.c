#include "core/query/neighbours.h"

struct call_count {
    uint32_t slot_plus_one;
    uint32_t on_path; /* how often the call is on the stack that the walk is at */
};

static void count_call(neighbour_array *found, struct call_count *counts, uint32_t key, const struct call_node *callee,
                       bool leaving) {
    struct call_count *count = &counts[key];
    if (leaving) {
        count->on_path--;
        return;
    }
    if (!count->slot_plus_one || !found->items)
        count->slot_plus_one = ARRAY_PUSH(*found, {.key = key}) + 1;
    struct neighbour *neighbour = &found->items[count->slot_plus_one - 1];
    neighbour->frames |= callee->frames;
    if (count->on_path++ == 0)
        cost_add(&neighbour->cost, callee->total);
}

static int compare_neighbours(const void *first, const void *second) {
    const struct neighbour *a = first;
    const struct neighbour *b = second;
    return a->cost.weight != b->cost.weight ? COMPARE(b->cost.weight, a->cost.weight) : COMPARE(a->key, b->key);
}

struct neighbours neighbours_find(const struct call_tree *tree, uint32_t key) {
    struct neighbours found = {0};
    OWNED struct call_count *callers = memory_zeroed(tree->keys.count, sizeof *callers);
    OWNED struct call_count *callees = memory_zeroed(tree->keys.count, sizeof *callees);
    for (struct call_walk walk = {0}; call_walk_next(tree, &walk);) {
        const struct call_node *node = &tree->nodes.items[walk.node];
        if (node->parent == CALL_TREE_ROOT)
            continue;
        uint32_t above = tree->nodes.items[node->parent].key;
        if (node->key == key)
            count_call(&found.callers, callers, above, node, walk.leaving);
        if (above == key)
            count_call(&found.callees, callees, node->key, node, walk.leaving);
    }
    ARRAY_SORT(found.callers, compare_neighbours);
    ARRAY_SORT(found.callees, compare_neighbours);
    return found;
}

void neighbours_free(struct neighbours *neighbours) {
    ARRAY_FREE(neighbours->callers);
    ARRAY_FREE(neighbours->callees);
}
