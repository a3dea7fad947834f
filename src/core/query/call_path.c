#include "core/query/call_path.h"

/* A polynomial hash, modulo a prime. */
#define MODULUS ((UINT64_C(1) << 61) - 1)
#define BASE UINT64_C(0x1e3779b97f4a7c15)

static uint64_t multiply_add(uint64_t first, uint64_t second, uint64_t more) {
    unsigned __int128 sum = (unsigned __int128)first * second + more;
    return ((uint64_t)(sum >> 61) + ((uint64_t)sum & MODULUS)) % MODULUS;
}

void call_path_free(struct call_path *path) {
    ARRAY_FREE(path->steps);
    ARRAY_FREE(path->entered);
}

/* Parents precede children, so of two nodes the later is never their common ancestor. */
void call_path_move(struct call_path *path, const struct call_tree *tree, uint32_t node) {
    const struct call_node *nodes = tree->nodes.items;
    if (!path->steps.count)
        ARRAY_PUSH(path->steps, {CALL_TREE_ROOT, 0, 1});
    while (ARRAY_LAST(path->steps).node != node) {
        if (ARRAY_LAST(path->steps).node > node) {
            path->steps.count--;
        } else {
            ARRAY_PUSH(path->entered, node);
            node = nodes[node].parent;
        }
    }
    while (path->entered.count) {
        node = path->entered.items[--path->entered.count];
        struct call_path_step above = ARRAY_LAST(path->steps);
        ARRAY_PUSH(path->steps, {node, multiply_add(above.hash, BASE, key_pair(nodes[node].frames, nodes[node].key)),
                                 multiply_add(above.power, BASE, 0)});
    }
}

static uint64_t hash_of_last(const struct call_path *path, size_t length) {
    const struct call_path_step *last = &ARRAY_LAST(path->steps);
    return multiply_add((last - length)->hash, MODULUS - path->steps.items[length].power, last->hash);
}

size_t call_path_common_length(const struct call_path *first, const struct call_path *second) {
    size_t equal = 0;
    for (size_t unequal = LESSER(first->steps.count, second->steps.count); unequal - equal > 1;) {
        size_t length = equal + (unequal - equal) / 2;
        *(hash_of_last(first, length) == hash_of_last(second, length) ? &equal : &unequal) = length;
    }
    return equal;
}
