#include "core/query/call_tree.h"

void call_tree_free(struct call_tree *tree) {
    keys_free(&tree->keys);
    ARRAY_FREE(tree->nodes);
    ARRAY_FREE(tree->totals);
    ARRAY_FREE(tree->module_costs);
    ARRAY_FREE(tree->of_stack);
}

void call_tree_clear(struct call_tree *tree) {
    tree->nodes.count = tree->totals.count = tree->module_costs.count = tree->of_stack.count = 0;
    tree->truncated = (struct cost){0};
}
