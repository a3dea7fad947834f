#include "core/query/call_tree.h"

#include "core/query/verdict.h"

/* A node's first few children are found by walking its list, which is nearby in memory; the rest through a map. */
enum {
    LISTED_CHILDREN = 6,
};

/* Where a stack's frames have led so far. */
struct path {
    uint32_t node;
    bool truncated;
    uint64_t met; /* the keep and focus transforms that have matched */
};

struct builder {
    struct call_tree *tree;
    const struct profile *profile;
    const struct stack_costs *costs;
    struct judge judge;
    struct map other_children;
    index_array chain;
};

void call_tree_free(struct call_tree *tree) {
    keys_free(&tree->keys);
    ARRAY_FREE(tree->nodes);
    ARRAY_FREE(tree->totals);
    ARRAY_FREE(tree->of_stack);
}

static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t key, uint32_t position) {
    return ARRAY_PUSH(tree->nodes, {.key = key,
                                    .parent = parent,
                                    .first_child = NONE,
                                    .next_sibling = NONE,
                                    .next_of_key = NONE,
                                    .entry = position});
}

static uint32_t find_or_add_child(struct builder *builder, uint32_t parent, uint32_t key, uint32_t position) {
    struct call_tree *tree = builder->tree;
    uint8_t listed = tree->nodes.items[parent].listed_children;
    uint32_t last = NONE;
    for (uint8_t at = 0; at < listed; at++) {
        last = at ? tree->nodes.items[last].next_sibling : tree->nodes.items[parent].first_child;
        if (tree->nodes.items[last].key == key)
            return last;
    }
    uint32_t child = listed == LISTED_CHILDREN ? map_get(&builder->other_children, key_pair(parent, key)) : NONE;
    if (child != NONE)
        return child;

    child = add_node(tree, parent, key, position);
    struct call_node *nodes = tree->nodes.items;
    uint32_t *link = listed ? &nodes[last].next_sibling : &nodes[parent].first_child;
    nodes[child].next_sibling = *link;
    *link = child;
    if (listed == LISTED_CHILDREN)
        map_put(&builder->other_children, key_pair(parent, key), child);
    else
        nodes[parent].listed_children++;
    return child;
}

static uint32_t find_ancestor(const struct call_tree *tree, uint32_t node, uint32_t key) {
    while (node != NONE && tree->nodes.items[node].key != key)
        node = tree->nodes.items[node].parent;
    return node;
}

/* Follows the inline chain of the stack at `position`. False if a transform drops it. */
static bool descend(struct builder *builder, struct path *path, uint32_t position) {
    struct call_tree *tree = builder->tree;
    const struct symbols *symbols = &builder->profile->symbols;
    const uint64_t *reach = builder->costs->reach.items;
    uint32_t address = builder->costs->order.items[position].address;
    path->truncated |= address == ADDRESS_TRUNCATED;

    builder->chain.count = 0;
    for (uint32_t frame = symbols_frame_of(symbols, address); frame != NONE;
         frame = symbols->frames.items[frame].caller)
        ARRAY_PUSH(builder->chain, frame);
    for (size_t at = builder->chain.count; at--;) {
        uint32_t frame = builder->chain.items[at];
        bool inlined = at + 1 < builder->chain.count;
        uint64_t matches = tree->keys.matches.items[symbols->frames.items[frame].function];
        enum verdict verdict = judge_frame(&builder->judge, &path->met, matches, inlined);
        if (verdict == VERDICT_DROP)
            return false;
        if (verdict == VERDICT_HIDE)
            continue;
        uint32_t key = tree->keys.of_frame.items[frame];
        uint32_t node =
            matches & builder->judge.masks[TRANSFORM_COLLAPSE] ? find_ancestor(tree, path->node, key) : NONE;
        if (node == NONE) {
            node = find_or_add_child(builder, path->node, key, position);
            if (reach[position] > reach[tree->nodes.items[node].entry])
                tree->nodes.items[node].entry = position;
        }
        tree->nodes.items[node].frames |= inlined ? FRAME_INLINED : FRAME_PHYSICAL;
        path->node = node;
    }
    return true;
}

static uint32_t charge(struct builder *builder, const struct path *path, uint32_t position) {
    struct call_tree *tree = builder->tree;
    struct cost cost = builder->costs->self.items[position];
    uint32_t node = path->node;
    if (node == CALL_TREE_ROOT)
        node = find_or_add_child(builder, node, FUNCTION_HIDDEN, position);
    cost_add(&tree->nodes.items[node].self, cost);
    if (path->truncated)
        cost_add(&tree->truncated, cost);
    return node;
}

static bool *admitted_modules(const struct trace *trace, const text_array *names) {
    bool *admitted = memory_allocate(trace->modules.count, sizeof *admitted);
    for (size_t module = 0; module < trace->modules.count; module++) {
        admitted[module] = !names->count;
        ARRAY_EACH (name, *names)
            admitted[module] |= module_is_named(&trace->modules.items[module], *name);
    }
    return admitted;
}

static void merge_stacks(struct builder *builder, const struct query *query) {
    const struct trace *trace = &builder->profile->trace;
    const struct stack_costs *costs = builder->costs;
    OWNED bool *admitted = admitted_modules(trace, &query->modules);
    uint64_t required = builder->judge.masks[TRANSFORM_KEEP] | builder->judge.masks[TRANSFORM_FOCUS];
    ARRAY(struct path) paths = {0}; /* by depth */
    ARRAY_PUSH(paths, {.node = CALL_TREE_ROOT});
    for (uint32_t position = 0; position < costs->order.count;) {
        const struct ordered_stack *stack = &costs->order.items[position];
        struct path path = paths.items[stack->depth];
        if (!costs->reach.items[position] || !descend(builder, &path, position)) {
            position = stack->end;
            continue;
        }
        paths.count = (size_t)stack->depth + 1;
        ARRAY_PUSH(paths, path);
        bool counts = !cost_is_zero(costs->self.items[position]) && (path.met & required) == required &&
                      admitted[trace->addresses.items[stack->address].module];
        builder->tree->of_stack.items[position] =
            (struct stack_node){path.node, counts ? charge(builder, &path, position) : NONE};
        position++;
    }
    ARRAY_FREE(paths);
}

static void sum_nodes(struct call_tree *tree) {
    struct call_node *nodes = tree->nodes.items;
    for (size_t node = tree->nodes.count; --node != CALL_TREE_ROOT;) {
        cost_add(&nodes[node].total, nodes[node].self);
        cost_add(&nodes[nodes[node].parent].total, nodes[node].total);
    }
}

static void sum_keys(struct call_tree *tree) {
    struct key_state {
        uint32_t on_path, last_node;
    };
    OWNED struct key_state *states = memory_zeroed(tree->keys.count, sizeof *states);
    tree->totals.count = 0;
    ARRAY_RESIZE(tree->totals, tree->keys.count, 0);
    ARRAY_EACH (total, tree->totals)
        total->first_node = NONE;
    for (struct call_walk walk = {0}; call_walk_next(tree, &walk);) {
        struct call_node *node = &tree->nodes.items[walk.node];
        struct key_state *state = &states[node->key];
        if (walk.leaving) {
            state->on_path--;
            continue;
        }
        struct key_total *total = &tree->totals.items[node->key];
        node->outermost = state->on_path++ == 0;
        if (node->outermost)
            cost_add(&total->total, node->total);
        cost_add(&total->self, node->self);
        total->frames |= node->frames;
        *(state->last_node ? &tree->nodes.items[state->last_node].next_of_key : &total->first_node) = walk.node;
        state->last_node = walk.node;
    }
}

void call_tree_build(struct call_tree *tree, const struct profile *profile, const struct stack_costs *costs,
                     const struct query *query, enum template_style templates) {
    struct builder builder = {.tree = tree, .profile = profile, .costs = costs, .judge = judge_of(query)};
    keys_update(&tree->keys, profile, query, templates);
    tree->nodes.count = tree->of_stack.count = 0;
    tree->truncated = (struct cost){0};
    ARRAY_RESIZE(tree->of_stack, costs->order.count, 0xff);
    add_node(tree, NONE, NONE, NONE);

    merge_stacks(&builder, query);
    sum_nodes(tree);
    sum_keys(tree);
    map_free(&builder.other_children);
    ARRAY_FREE(builder.chain);
}

const char *frames_inlined_word(uint8_t frames) {
    if (!(frames & FRAME_INLINED))
        return "no";
    return frames & FRAME_PHYSICAL ? "partly" : "yes";
}
