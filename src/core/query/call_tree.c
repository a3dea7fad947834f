#include "core/query/call_tree.h"

#include "core/query/frame_filter.h"

/* A node's first few children are found by walking its list, which is nearby in memory; the rest through a map. */
enum {
    LISTED_CHILDREN = 6,
};

/* The state after walking a stack's frames, from the outermost inwards. */
struct path {
    uint32_t node;
    uint32_t frame_count; /* how many of the builder's `frames` belong to this stack */
    bool truncated;
    uint64_t met; /* the keep and focus transforms that have matched */
};

/* A frame of an address's inline chain, as the query sees it. */
struct step {
    uint64_t matches;
    uint32_t key;
    bool inlined, is_last;
};

/* A shown frame of the current stack. Its node learns of it (inlined or not, and from which stack) only when a sample
 * at or below it counts, so that stacks which a filter drops leave no trace. */
struct path_frame {
    uint32_t node, position;
    uint8_t frames;
};

struct builder {
    struct call_tree *tree;
    const struct profile *profile;
    const struct stack_costs *costs;
    struct frame_filter filter;
    struct map other_children;
    ARRAY(struct path_frame) frames; /* of the current stack, outermost first */
    size_t frames_recorded;          /* how many of them their nodes know of */
    ARRAY(struct step) steps;
    index_array first_step; /* by address; the outermost comes first. NONE until a stack needs it */
};

void call_tree_free(struct call_tree *tree) {
    keys_free(&tree->keys);
    ARRAY_FREE(tree->nodes);
    ARRAY_FREE(tree->totals);
    ARRAY_FREE(tree->of_stack);
}

static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t key) {
    return ARRAY_PUSH(
        tree->nodes,
        {.key = key, .parent = parent, .first_child = NONE, .next_sibling = NONE, .next_of_key = NONE, .entry = NONE});
}

__attribute__((always_inline)) static inline uint32_t find_or_add_child(struct builder *builder, uint32_t parent,
                                                                        uint32_t key) {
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

    child = add_node(tree, parent, key);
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

static uint32_t list_steps(struct builder *builder, uint32_t address) {
    const struct symbols *symbols = &builder->profile->symbols;
    const struct keys *keys = &builder->tree->keys;
    uint32_t innermost = symbols_frame_of(symbols, address);
    size_t first = builder->steps.count;
    size_t at = first;
    for (uint32_t frame = innermost; frame != NONE; frame = symbols->frames.items[frame].caller)
        at++;
    ARRAY_RESIZE(builder->steps, at, 0);
    for (uint32_t frame = innermost; at-- > first; frame = symbols->frames.items[frame].caller)
        builder->steps.items[at] = (struct step){keys->matches.items[symbols->frames.items[frame].function],
                                                 keys->of_frame.items[frame], at > first, frame == innermost};
    return builder->first_step.items[address] = (uint32_t)first;
}

/* Follows the inline chain of the stack at `position`. False if a transform drops it. */
static bool descend(struct builder *builder, struct path *path, uint32_t position) {
    struct call_tree *tree = builder->tree;
    uint32_t address = builder->costs->order.items[position].address;
    builder->frames.count = path->frame_count;
    builder->frames_recorded = LESSER(builder->frames_recorded, path->frame_count);
    path->truncated |= address == ADDRESS_TRUNCATED;
    uint32_t next =
        builder->first_step.items[address] == NONE ? list_steps(builder, address) : builder->first_step.items[address];
    for (struct step step = {0}; !step.is_last;) {
        step = builder->steps.items[next++];
        enum frame_action action = frame_filter_apply(&builder->filter, &path->met, step.matches, step.inlined);
        if (action == FRAME_ACTION_DROP)
            return false;
        if (action == FRAME_ACTION_HIDE)
            continue;
        bool collapses = step.matches & builder->filter.masks[TRANSFORM_COLLAPSE];
        uint32_t earlier = collapses ? find_ancestor(tree, path->node, step.key) : NONE;
        path->node = earlier == NONE ? find_or_add_child(builder, path->node, step.key) : earlier;
        path->frame_count++;
        ARRAY_PUSH(builder->frames,
                   {path->node, earlier == NONE ? position : NONE, step.inlined ? FRAME_INLINED : FRAME_PHYSICAL});
    }
    return true;
}

static void record_frame(struct builder *builder, struct path_frame frame) {
    const uint64_t *weights = builder->costs->subtree_weight.items;
    struct call_node *node = &builder->tree->nodes.items[frame.node];
    node->frames |= frame.frames;
    if (node->entry == NONE || (frame.position != NONE && weights[frame.position] > weights[node->entry]))
        node->entry = frame.position;
}

static uint32_t charge(struct builder *builder, const struct path *path, uint32_t position) {
    struct call_tree *tree = builder->tree;
    struct cost cost = builder->costs->self.items[position];
    uint32_t node = path->node;
    if (node == CALL_TREE_ROOT) {
        node = find_or_add_child(builder, node, FUNCTION_HIDDEN);
        record_frame(builder, (struct path_frame){node, position, 0});
    }
    while (builder->frames_recorded < builder->frames.count)
        record_frame(builder, builder->frames.items[builder->frames_recorded++]);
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
    uint64_t required = builder->filter.masks[TRANSFORM_KEEP] | builder->filter.masks[TRANSFORM_FOCUS];
    ARRAY(struct path) paths = {0}; /* by depth */
    ARRAY_PUSH(paths, {.node = CALL_TREE_ROOT});
    for (uint32_t position = 0; position < costs->order.count;) {
        const struct ordered_stack *stack = &costs->order.items[position];
        struct path path = paths.items[stack->depth];
        if (!costs->subtree_weight.items[position] || !descend(builder, &path, position)) {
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

/* Called as the walk leaves a node. Pushing it onto its key's list then gives depth-first order, siblings reversed. */
static void sum_node(struct call_tree *tree, uint32_t id) {
    struct call_node *node = &tree->nodes.items[id];
    struct key_total *row = &tree->totals.items[node->key];
    cost_add(&node->total, node->self);
    if (cost_is_zero(node->total))
        return;
    cost_add(&tree->nodes.items[node->parent].total, node->total);
    if (node->outermost)
        cost_add(&row->total, node->total);
    cost_add(&row->self, node->self);
    row->frames |= node->frames;
    node->next_of_key = row->first_node;
    row->first_node = id;
    if (node->total.weight >= row->heaviest_weight) {
        row->heaviest_weight = node->total.weight;
        row->heaviest_node = id;
    }
}

static void sum_costs(struct call_tree *tree) {
    struct call_node *nodes = tree->nodes.items;
    OWNED uint32_t *on_path = memory_zeroed(tree->keys.count, sizeof *on_path);
    tree->totals.count = 0;
    ARRAY_RESIZE(tree->totals, tree->keys.count, 0);
    ARRAY_EACH (total, tree->totals)
        total->first_node = total->heaviest_node = NONE;
    for (uint32_t next = nodes[CALL_TREE_ROOT].first_child; next != NONE;) {
        uint32_t node = next;
        /* Nodes were allocated in about the order of this walk. */
        __builtin_prefetch(&nodes[LESSER((size_t)node + 16, tree->nodes.count)]);
        nodes[node].outermost = on_path[nodes[node].key]++ == 0;
        for (next = nodes[node].first_child; next == NONE && node != CALL_TREE_ROOT; node = nodes[node].parent) {
            on_path[nodes[node].key]--;
            sum_node(tree, node);
            next = nodes[node].next_sibling;
        }
    }
}

void call_tree_build(struct call_tree *tree, const struct profile *profile, const struct stack_costs *costs,
                     const struct query *query, enum template_style templates) {
    struct builder builder = {.tree = tree, .profile = profile, .costs = costs, .filter = frame_filter_of(query)};
    keys_update(&tree->keys, profile, query, templates);
    tree->nodes.count = tree->of_stack.count = 0;
    tree->truncated = (struct cost){0};
    ARRAY_RESIZE(tree->of_stack, costs->order.count, 0xff);
    add_node(tree, NONE, NONE);

    ARRAY_RESIZE(builder.first_step, profile->trace.addresses.count, 0xff);
    merge_stacks(&builder, query);
    sum_costs(tree);
    map_free(&builder.other_children);
    ARRAY_FREE(builder.frames);
    ARRAY_FREE(builder.steps);
    ARRAY_FREE(builder.first_step);
}
