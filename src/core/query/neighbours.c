#include "core/query/neighbours.h"

enum {
    MOST_PATHS = 6, /* on each side */
};

/* A node that a path has reached, and the cost that came this way. */
struct arrival {
    uint32_t node;
    enum diff_side side;
    struct cost cost;
};
typedef ARRAY(struct arrival) arrival_array;

/* The callers, or the callees. */
struct direction {
    const struct call_tree *const *trees;
    bool upwards;
    arrival_array arrivals;
    neighbour_array direct;
    struct path {
        neighbour_array steps;
        size_t shown;
    } paths[MOST_PATHS];
};

static const struct call_node *node_of(const struct direction *direction, struct arrival arrival) {
    return &direction->trees[arrival.side]->nodes.items[arrival.node];
}

static uint64_t weight_of(const struct neighbour *neighbour) {
    return GREATER(neighbour->costs[DIFF_BEFORE].weight, neighbour->costs[DIFF_AFTER].weight);
}

static int compare_neighbours(const void *first, const void *second) {
    const struct neighbour *a = first;
    const struct neighbour *b = second;
    return weight_of(a) != weight_of(b) ? COMPARE(weight_of(b), weight_of(a)) : COMPARE(a->key, b->key);
}

static neighbour_array sum_by_key(const struct direction *direction, const arrival_array *arrivals, uint32_t depth) {
    neighbour_array sums = {0};
    SCOPED(map_free) struct map sum_of_key = {0};
    ARRAY_EACH (arrival, *arrivals) {
        const struct call_node *node = node_of(direction, *arrival);
        uint32_t at = map_get(&sum_of_key, node->key);
        if (at >= sums.count)
            map_put(&sum_of_key, node->key, at = ARRAY_PUSH(sums, {.key = node->key, .depth = depth}));
        cost_add(&sums.items[at].costs[arrival->side], arrival->cost);
        sums.items[at].frames |= node->frames;
    }
    ARRAY_SORT(sums, compare_neighbours);
    return sums;
}

/* `on_path` is how often the call is on the stack that the walk is at. */
static void count_call(struct direction *direction, uint32_t *on_path, struct arrival arrival, bool leaving) {
    if (leaving)
        --*on_path;
    else if ((*on_path)++ == 0)
        ARRAY_PUSH(direction->arrivals, arrival);
}

static void find_calls(struct direction *up, struct direction *down, enum diff_side side, uint32_t key) {
    const struct call_tree *tree = up->trees[side];
    OWNED uint32_t *callers = memory_zeroed(tree->keys.count, sizeof *callers);
    OWNED uint32_t *callees = memory_zeroed(tree->keys.count, sizeof *callees);
    for (struct call_walk walk = {0}; call_walk_next(tree, &walk);) {
        const struct call_node *node = &tree->nodes.items[walk.node];
        if (node->parent == CALL_TREE_ROOT)
            continue;
        uint32_t above = tree->nodes.items[node->parent].key;
        if (node->key == key)
            count_call(up, &callers[above], (struct arrival){node->parent, side, node->total}, walk.leaving);
        if (above == key)
            count_call(down, &callees[node->key], (struct arrival){walk.node, side, node->total}, walk.leaving);
    }
}

/* One step onwards from those of the arrivals that are at `key`. */
static arrival_array step_on(const struct direction *direction, const arrival_array *arrivals, uint32_t key) {
    arrival_array next = {0};
    ARRAY_EACH (arrival, *arrivals) {
        const struct call_node *nodes = direction->trees[arrival->side]->nodes.items;
        const struct call_node *node = &nodes[arrival->node];
        if (node->key != key)
            continue;
        if (direction->upwards && node->parent != CALL_TREE_ROOT)
            ARRAY_PUSH(next, {node->parent, arrival->side, arrival->cost});
        for (uint32_t child = node->first_child; !direction->upwards && child != NONE;
             child = nodes[child].next_sibling)
            if (!cost_is_zero(nodes[child].total))
                ARRAY_PUSH(next, {child, arrival->side, nodes[child].total});
    }
    return next;
}

static neighbour_array follow_path(const struct direction *direction, uint32_t key, size_t most) {
    neighbour_array path = {0};
    arrival_array arrivals = step_on(direction, &direction->arrivals, key);
    while (arrivals.count && path.count < most) {
        neighbour_array sums = sum_by_key(direction, &arrivals, (uint32_t)path.count + 1);
        arrival_array next = {0};
        if (sums.count) {
            ARRAY_PUSH(path, sums.items[0]);
            next = step_on(direction, &arrivals, sums.items[0].key);
        }
        ARRAY_FREE(sums);
        ARRAY_FREE(arrivals);
        arrivals = next;
    }
    ARRAY_FREE(arrivals);
    return path;
}

/* A step's claim to a row is its weight, less the further out it lies. */
static bool show_best_step(struct direction directions[2]) {
    struct path *best = NULL;
    double best_claim = -1;
    for (size_t at = 0; at < 2 * (size_t)MOST_PATHS; at++) {
        struct path *path = &directions[at % 2].paths[at / 2];
        double claim = path->shown < path->steps.count
                           ? (double)weight_of(&path->steps.items[path->shown]) / (double)(path->shown + 1)
                           : -1;
        if (claim > best_claim) {
            best = path;
            best_claim = claim;
        }
    }
    if (best)
        best->shown++;
    return best != NULL;
}

static neighbour_array finish(struct direction *direction) {
    neighbour_array all = {0};
    for (size_t at = 0; at < direction->direct.count; at++) {
        ARRAY_PUSH(all, direction->direct.items[at]);
        for (size_t step = 0; at < MOST_PATHS && step < direction->paths[at].shown; step++)
            ARRAY_PUSH(all, direction->paths[at].steps.items[step]);
    }
    for (size_t at = 0; at < MOST_PATHS; at++)
        ARRAY_FREE(direction->paths[at].steps);
    ARRAY_FREE(direction->direct);
    ARRAY_FREE(direction->arrivals);
    return all;
}

struct neighbours neighbours_find(const struct call_tree *const trees[DIFF_SIDES], uint32_t key, size_t rows) {
    struct direction directions[2] = {{trees, true}, {trees, false}};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        if (trees[side])
            find_calls(&directions[0], &directions[1], side, key);
    for (struct direction *each = directions; each < directions + 2; each++) {
        each->direct = sum_by_key(each, &each->arrivals, 0);
        rows -= LESSER(rows, each->direct.count);
    }
    for (struct direction *each = directions; rows && each < directions + 2; each++)
        for (size_t at = 0; at < LESSER(each->direct.count, MOST_PATHS); at++)
            each->paths[at].steps = follow_path(each, each->direct.items[at].key, rows);
    while (rows && show_best_step(directions))
        rows--;
    return (struct neighbours){finish(&directions[0]), finish(&directions[1])};
}

void neighbours_free(struct neighbours *neighbours) {
    ARRAY_FREE(neighbours->callers);
    ARRAY_FREE(neighbours->callees);
}
