#include "core/query/tree_build.h"

#include "core/base/parallel.h"
#include "core/query/tree_part.h"

enum {
    FEWEST_PART_STACKS = 1 << 15,
    ROUND_STACKS = 1 << 18, /* between reports of progress */
};

struct builder {
    struct tree_plan plan;
    ARRAY(struct tree_part) parts;
    bool *is_joined; /* by node: it became spare, and its next_sibling is the node that took its place */
};

static void builder_free(struct builder *builder) {
    ARRAY_EACH (part, builder->parts)
        tree_part_free(part);
    ARRAY_FREE(builder->parts);
    free(builder->is_joined);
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

static uint64_t fingerprint(const struct tree_plan *plan) {
    const struct keys *keys = &plan->tree->keys;
    uint64_t numbers[] = {plan->costs->now.version, plan->profile->symbols.resolutions.count, keys->count,
                          plan->filter.no_inlines, plan->tree->lacks_nodes};
    uint64_t hash = hash_bytes(numbers, sizeof numbers, 0);
    hash = hash_bytes(plan->filter.masks, sizeof plan->filter.masks, hash);
    hash = hash_bytes(plan->admitted, plan->profile->trace.modules.count, hash);
    hash = hash_bytes(keys->of_frame.items, keys->of_frame.count * sizeof *keys->of_frame.items, hash);
    return hash_bytes(keys->matches.items, keys->matches.count * sizeof *keys->matches.items, hash);
}

/* A stack without samples takes next to no time, so the parts get equal numbers of the others, going by a survey. */
static void start_parts(struct builder *builder) {
    enum {
        SURVEY_STRIDE = 256,
    };
    const struct stack_costs *costs = builder->plan.costs;
    SCOPED(index_array_free) index_array sampled = {0};
    for (uint32_t position = 0; position < costs->order.count; position += SURVEY_STRIDE)
        if (!cost_is_zero(stack_costs_total(costs, position)))
            ARRAY_PUSH(sampled, position);
    size_t count = LESSER(parallel_width(), 1 + sampled.count * SURVEY_STRIDE / FEWEST_PART_STACKS);
    for (uint32_t part = 1, first = 0; part <= count; part++) {
        uint32_t end = part < count ? sampled.items[sampled.count * part / count] : (uint32_t)costs->order.count;
        ARRAY_PUSH(builder->parts, tree_part_start(&builder->plan, first, end));
        first = end;
    }
}

static size_t share_of_round(const struct builder *builder) {
    return GREATER(ROUND_STACKS / builder->parts.count, FEWEST_PART_STACKS);
}

static void advance_part(void *builder, size_t part) {
    tree_part_advance(&((struct builder *)builder)->parts.items[part], share_of_round(builder));
}

static bool build_parts(struct builder *builder, const struct progress *progress) {
    struct call_tree *tree = builder->plan.tree;
    for (size_t done = 0; progress_report(progress, "Building the tree", done, tree->of_stack.count);) {
        ARRAY_EACH (part, builder->parts) {
            size_t expected = tree->lacks_nodes ? 0 : 2 * LESSER(part->end - part->next, share_of_round(builder));
            while (part->blocks.count * BLOCK_NODES <= part->node_count + part->nodes_wanted + expected) {
                ARRAY_PUSH(part->blocks, (uint32_t)tree->nodes.count);
                tree->nodes.count += BLOCK_NODES;
            }
        }
        ARRAY_RESERVE(tree->nodes, tree->nodes.count);
        parallel_each(builder->parts.count, advance_part, builder);
        done = 0;
        ARRAY_EACH (part, builder->parts)
            done += part->next - part->first;
        if (done == tree->of_stack.count)
            return true;
    }
    return false;
}

static struct call_node spare_node(uint32_t next_of_key) {
    return (struct call_node){.key = FUNCTION_HIDDEN,
                              .parent = CALL_TREE_ROOT,
                              .first_child = NONE,
                              .next_sibling = NONE,
                              .next_of_key = next_of_key,
                              .entry = NONE,
                              .outermost = true};
}

static void spare_unused_nodes(struct builder *builder) {
    struct call_tree *tree = builder->plan.tree;
    tree->nodes.count = 0;
    ARRAY_EACH (part, builder->parts)
        tree->nodes.count = GREATER(tree->nodes.count, (size_t)tree_part_node(part, part->node_count - 1) + 1);
    ARRAY_EACH (part, builder->parts)
        for (size_t at = part->node_count;
             at < part->blocks.count * BLOCK_NODES && tree_part_node(part, at) < tree->nodes.count; at++)
            tree->nodes.items[tree_part_node(part, at)] = spare_node(NONE);
}

static void add_sums(struct call_tree *tree, const struct tree_part *part) {
    cost_add(&tree->nodes.items[CALL_TREE_ROOT].total, part->total);
    cost_add(&tree->truncated, part->truncated);
    for (size_t module = 0; module < tree->module_costs.count; module++)
        cost_add(&tree->module_costs.items[module], part->module_costs[module]);
    for (size_t key = 0; key < tree->keys.count; key++) {
        const struct key_total *more = &part->totals[key];
        if (key == tree->totals.count) {
            ARRAY_PUSH(tree->totals, *more);
            continue;
        }
        struct key_total *total = &tree->totals.items[key];
        cost_add(&total->self, more->self);
        cost_add(&total->total, more->total);
        total->frames |= more->frames;
        if (more->first_node == NONE)
            continue;
        *(total->last_node == NONE ? &total->first_node : &tree->nodes.items[total->last_node].next_of_key) =
            more->first_node;
        total->last_node = more->last_node;
        key_total_weigh(total, more->heaviest_node, more->heaviest_weight);
    }
}

/* Two nodes for one path. The earlier is kept, so that a parent still precedes its children. */
struct twins {
    uint32_t kept, gone;
};

static void add_twin(struct builder *builder, struct twins twins) {
    struct call_tree *tree = builder->plan.tree;
    struct call_node *kept = &tree->nodes.items[twins.kept];
    struct call_node *gone = &tree->nodes.items[twins.gone];
    if (!cost_is_zero(gone->total)) {
        if (cost_is_zero(kept->total)) {
            kept->next_of_key = tree->totals.items[kept->key].first_node;
            tree->totals.items[kept->key].first_node = twins.kept;
        }
        cost_add(&kept->self, gone->self);
        cost_add(&kept->total, gone->total);
        key_total_weigh(&tree->totals.items[kept->key], twins.kept, kept->total.weight);
    }
    kept->frames |= gone->frames;
    call_node_enter(kept, builder->plan.costs, gone->entry);
    *gone = spare_node(gone->next_of_key);
    gone->next_sibling = twins.kept;
    builder->is_joined[twins.gone] = true;
}

/* It visits only the paths that both trees have, and their children. */
static void join_trees(struct builder *builder, uint32_t root) {
    struct call_tree *tree = builder->plan.tree;
    struct call_node *nodes = tree->nodes.items;
    SCOPED(index_array_free) index_array slot_of_key = {0};
    ARRAY_RESIZE(slot_of_key, tree->keys.count, 0xff);
    SCOPED(index_array_free) index_array children = {0};
    ARRAY(struct twins) pending = {0};
    ARRAY_PUSH(pending, {CALL_TREE_ROOT, root});
    while (pending.count) {
        struct twins twins = pending.items[--pending.count];
        children.count = 0;
        for (uint32_t child = nodes[twins.kept].first_child; child != NONE; child = nodes[child].next_sibling)
            slot_of_key.items[nodes[child].key] = ARRAY_PUSH(children, child);
        for (uint32_t child = nodes[twins.gone].first_child; child != NONE; child = nodes[child].next_sibling) {
            uint32_t slot = slot_of_key.items[nodes[child].key];
            if (slot >= children.count) {
                ARRAY_PUSH(children, child);
                continue;
            }
            uint32_t known = children.items[slot];
            children.items[slot] = LESSER(known, child);
            ARRAY_PUSH(pending, {LESSER(known, child), GREATER(known, child)});
        }
        uint32_t *link = &nodes[twins.kept].first_child;
        ARRAY_EACH (child, children) {
            slot_of_key.items[nodes[*child].key] = NONE;
            nodes[*child].parent = twins.kept;
            *link = *child;
            link = &nodes[*child].next_sibling;
        }
        *link = NONE;
        add_twin(builder, twins);
    }
    ARRAY_FREE(pending);
}

static inline void follow_joins(const struct builder *builder, uint32_t *node) {
    while (*node != NONE && builder->is_joined[*node])
        *node = builder->plan.tree->nodes.items[*node].next_sibling;
}

static void renew_stack_nodes(void *context, size_t first, size_t end) {
    const struct builder *builder = context;
    struct stack_node *of_stack = builder->plan.tree->of_stack.items;
    for (size_t position = first; position < end; position++) {
        follow_joins(builder, &of_stack[position].reached);
        follow_joins(builder, &of_stack[position].charged);
    }
}

static void join_parts(struct builder *builder) {
    struct call_tree *tree = builder->plan.tree;
    spare_unused_nodes(builder);
    ARRAY_RESIZE(tree->module_costs, builder->plan.profile->trace.modules.count, 0);
    ARRAY_EACH (part, builder->parts)
        add_sums(tree, part);
    if (tree->lacks_nodes)
        tree->nodes.count = 1;
    if (tree->lacks_nodes || builder->parts.count == 1)
        return;
    builder->is_joined = memory_zeroed(tree->nodes.count, sizeof *builder->is_joined);
    for (size_t part = 1; part < builder->parts.count; part++)
        join_trees(builder, tree_part_node(&builder->parts.items[part], 0));
    parallel_ranges(tree->of_stack.count, renew_stack_nodes, builder);
}

bool call_tree_build(struct call_tree *tree, const struct profile *profile, const struct stack_costs *costs,
                     const struct query *query, enum template_style templates, const struct progress *progress) {
    keys_update(&tree->keys, profile, query, templates);
    OWNED bool *admitted = admitted_modules(&profile->trace, &query->modules);
    SCOPED(builder_free) struct builder builder = {{tree, profile, costs, frame_filter_of(query), admitted}};
    builder.plan.foresees_costs = !query_leaves_stacks_out(query) && !builder.plan.filter.masks[TRANSFORM_COLLAPSE];
    uint64_t wanted = fingerprint(&builder.plan);
    if (tree->nodes.count && tree->fingerprint == wanted)
        return true;
    tree->fingerprint = wanted;
    call_tree_clear(tree);
    ARRAY_RESERVE(tree->of_stack, costs->order.count);
    tree->of_stack.count = costs->order.count;
    start_parts(&builder);
    if (!build_parts(&builder, progress)) {
        call_tree_clear(tree);
        return false;
    }
    join_parts(&builder);
    return true;
}
