#include "core/query/tree_part.h"

/* A node's first few children are found by walking its list, which is nearby in memory; the rest through a map. */
enum {
    LISTED_CHILDREN = 6,
    ROWS_AHEAD = 32, /* to prefetch */
};

/* The state after walking a stack's frames, from the outermost inwards. */
struct path {
    uint32_t frame_count; /* how many of the walk's `frames` belong to this stack */
    bool truncated;
    uint64_t met; /* the keep and focus transforms that have matched */
};

/* The same where costs are foreseen. */
struct foreseen_path {
    uint32_t node, key; /* of the innermost frame that is shown; the key is NONE if there is none */
    bool truncated;
};

/* A frame of an address's inline chain, as the query sees it. */
struct step {
    uint64_t matches;
    uint32_t key;
    uint8_t frames; /* one FRAME_ flag; none for the frame that stands for hidden ones */
};

struct chain {
    uint32_t first_step, length; /* the innermost comes first */
    uint32_t module;
    bool is_listed;
};

/* A shown frame of the current stack. Its node and key get their cost as the walk leaves it: all that was charged
 * meanwhile. A frame through which no sample counts leaves no trace. */
struct open_frame {
    struct cost before; /* the part's total when it was entered */
    uint32_t node, key;
    uint32_t position;
    uint32_t caller; /* the frame of its node's parent */
    uint32_t shown;  /* the frame itself; or if it is collapsed, the earlier one that it continues from */
    uint8_t frames;
    bool outermost;
};

struct part_walk {
    struct tree_plan plan;
    struct tree_part *part;
    struct call_node *nodes; /* the tree's, which may move between rounds; NULL if it lacks them */
    index_array ancestors;   /* the positions above the part's first that are yet to be entered, innermost first */
    struct map other_children;
    ARRAY(struct step) steps;
    struct chain *chains; /* by address */

    ARRAY(struct foreseen_path) foreseen_paths; /* by depth */
    uint32_t *open_until; /* by key: the position at which the walk leaves the outermost frame that it has met */

    /* Where costs are not foreseen. */
    ARRAY(struct path) paths;        /* by depth */
    ARRAY(struct open_frame) frames; /* the root's comes first */
    size_t frames_counted;           /* how many of them have had a sample that counts */
    uint32_t *on_path;               /* by key: how many of its frames are open, and not collapsed away */
};

struct tree_part tree_part_start(const struct tree_plan *plan, uint32_t first, uint32_t end) {
    const struct trace *trace = &plan->profile->trace;
    struct part_walk *walk = memory_zeroed(1, sizeof *walk);
    walk->plan = *plan;
    walk->on_path = memory_zeroed(plan->tree->keys.count, sizeof *walk->on_path);
    walk->open_until = memory_zeroed(plan->tree->keys.count, sizeof *walk->open_until);
    walk->chains = memory_zeroed(trace->addresses.count, sizeof *walk->chains);
    ARRAY_PUSH(walk->paths, {.frame_count = 1});
    if (first < end)
        for (uint32_t stack = plan->costs->order.items[first].stack;
             (stack = trace->stacks.items[stack].parent) != NONE;)
            ARRAY_PUSH(walk->ancestors, plan->costs->position.items[stack]);

    struct tree_part part = {first, first, end, .walk = walk};
    part.module_costs = memory_zeroed(trace->modules.count, sizeof *part.module_costs);
    part.totals = memory_allocate(plan->tree->keys.count, sizeof *part.totals);
    for (size_t key = 0; key < plan->tree->keys.count; key++)
        part.totals[key] = (struct key_total){.first_node = NONE, .last_node = NONE, .heaviest_node = NONE};
    return part;
}

void tree_part_free(struct tree_part *part) {
    struct part_walk *walk = part->walk;
    ARRAY_FREE(walk->ancestors);
    map_free(&walk->other_children);
    ARRAY_FREE(walk->paths);
    ARRAY_FREE(walk->frames);
    free(walk->on_path);
    ARRAY_FREE(walk->foreseen_paths);
    free(walk->open_until);
    ARRAY_FREE(walk->steps);
    free(walk->chains);
    free(walk);
    ARRAY_FREE(part->blocks);
    free(part->totals);
    free(part->module_costs);
}

static inline uint32_t add_node(struct part_walk *walk, uint32_t parent, uint32_t key, bool outermost) {
    uint32_t node = tree_part_node(walk->part, walk->part->node_count++);
    __builtin_prefetch(&walk->nodes[node + (node % BLOCK_NODES < BLOCK_NODES - ROWS_AHEAD ? ROWS_AHEAD : 0)], 1);
    walk->nodes[node] = (struct call_node){.key = key,
                                           .parent = parent,
                                           .first_child = NONE,
                                           .next_sibling = NONE,
                                           .next_of_key = NONE,
                                           .entry = NONE,
                                           .outermost = outermost};
    return node;
}

static inline uint32_t find_or_add_child(struct part_walk *walk, uint32_t parent, uint32_t key, bool outermost) {
    struct call_node *nodes = walk->nodes;
    uint8_t listed = nodes[parent].listed_children;
    uint32_t *link = &nodes[parent].first_child;
    for (uint8_t at = 0; at < listed; at++, link = &nodes[*link].next_sibling)
        if (nodes[*link].key == key)
            return *link;
    uint32_t child = listed == LISTED_CHILDREN ? map_get(&walk->other_children, key_pair(parent, key)) : NONE;
    if (child != NONE)
        return child;

    child = add_node(walk, parent, key, outermost);
    nodes[child].next_sibling = *link;
    *link = child;
    if (listed == LISTED_CHILDREN)
        map_put(&walk->other_children, key_pair(parent, key), child);
    else
        nodes[parent].listed_children++;
    return child;
}

ALWAYS_INLINE void count_frame(struct part_walk *walk, const struct open_frame *frame, bool is_collapsed,
                               struct cost cost) {
    struct key_total *total = &walk->part->totals[frame->key];
    total->frames |= cost_is_zero(cost) ? 0 : frame->frames;
    cost_add(&total->total, cost_times(cost, frame->outermost));
    if (!walk->nodes)
        return;
    struct call_node *node = &walk->nodes[frame->node];
    node->frames |= frame->frames;
    if (is_collapsed)
        return;
    call_node_enter(node, walk->plan.costs, frame->position);
    if (cost_is_zero(cost))
        return;
    if (cost_is_zero(node->total)) {
        node->next_of_key = total->first_node;
        total->first_node = frame->node;
        total->last_node = total->last_node == NONE ? frame->node : total->last_node;
    }
    cost_add(&node->total, cost);
    key_total_weigh(total, frame->node, node->total.weight);
}

/* Adds a stack's own samples to its innermost frame. */
ALWAYS_INLINE void count_self(struct part_walk *walk, struct foreseen_path path, uint32_t module, struct cost cost) {
    struct tree_part *part = walk->part;
    cost_add(&part->total, cost);
    cost_add(&part->totals[path.key].self, cost);
    cost_add(&part->module_costs[module], cost);
    if (path.truncated)
        cost_add(&part->truncated, cost);
    if (walk->nodes)
        cost_add(&walk->nodes[path.node].self, cost);
}

ALWAYS_INLINE void open_frame(struct part_walk *walk, struct step step, uint32_t position) {
    ARRAY_RESERVE(walk->frames, walk->frames.count + 1);
    struct open_frame *frames = walk->frames.items;
    uint32_t index = (uint32_t)walk->frames.count++;
    uint32_t caller = frames[index - 1].shown;
    bool outermost = !walk->on_path[step.key];
    uint32_t shown = index;
    uint32_t node = CALL_TREE_ROOT;
    if (step.matches & walk->plan.filter.masks[TRANSFORM_COLLAPSE] && !outermost) {
        for (shown = caller; frames[shown].key != step.key; shown = frames[shown].caller)
            walk->on_path[frames[shown].key]--;
        node = frames[shown].node;
    } else {
        walk->on_path[step.key]++;
        if (walk->nodes)
            node = find_or_add_child(walk, frames[caller].node, step.key, outermost);
    }
    frames[index] =
        (struct open_frame){walk->part->total, node, step.key, position, caller, shown, step.frames, outermost};
}

ALWAYS_INLINE void close_frame(struct part_walk *walk) {
    struct open_frame *frames = walk->frames.items;
    size_t index = --walk->frames.count;
    const struct open_frame *frame = &frames[index];
    struct cost cost = walk->part->total;
    cost_subtract(&cost, frame->before);
    if (frame->shown == index)
        walk->on_path[frame->key]--;
    else
        for (uint32_t skipped = frame->caller; skipped != frame->shown; skipped = frames[skipped].caller) {
            walk->on_path[frames[skipped].key]++;
            cost_add(&frames[skipped].before, cost);
        }
    if (index >= walk->frames_counted)
        return;
    walk->frames_counted = index;
    count_frame(walk, frame, frame->shown != index, cost);
}

/* Where costs are foreseen, whether a frame is hidden does not depend on its callers, and such frames are left out. */
static void list_steps(struct part_walk *walk, uint32_t address) {
    const struct profile *profile = walk->plan.profile;
    const struct frame *frames = profile->symbols.frames.items;
    const struct keys *keys = &walk->plan.tree->keys;
    struct chain chain = {(uint32_t)walk->steps.count, 0, profile->trace.addresses.items[address].module, true};
    for (uint32_t frame = symbols_frame_of(&profile->symbols, address); frame != NONE; frame = frames[frame].caller) {
        bool inlined = frames[frame].caller != NONE;
        struct step step = {keys->matches.items[frames[frame].function], keys->of_frame.items[frame],
                            inlined ? FRAME_INLINED : FRAME_PHYSICAL};
        if (!walk->plan.foresees_costs ||
            frame_filter_apply(&walk->plan.filter, &(uint64_t){0}, step.matches, inlined) == FRAME_ACTION_SHOW)
            chain.length = ARRAY_PUSH(walk->steps, step) + 1 - chain.first_step;
    }
    walk->chains[address] = chain;
    walk->part->nodes_wanted = GREATER(walk->part->nodes_wanted, (size_t)chain.length + 1);
}

/* Opens the frames of the stack's inline chain. False if a transform drops it. */
static inline bool descend(struct part_walk *walk, uint32_t position, struct chain chain) {
    const struct ordered_stack *stack = &walk->plan.costs->order.items[position];
    struct path path = walk->paths.items[stack->depth];
    while (walk->frames.count > path.frame_count)
        close_frame(walk);
    for (uint32_t at = chain.length; at--;) {
        struct step step = walk->steps.items[chain.first_step + at];
        enum frame_action action =
            frame_filter_apply(&walk->plan.filter, &path.met, step.matches, step.frames == FRAME_INLINED);
        if (action == FRAME_ACTION_DROP)
            return false;
        if (action == FRAME_ACTION_SHOW)
            open_frame(walk, step, position);
    }
    path.truncated |= stack->address == ADDRESS_TRUNCATED;
    path.frame_count = (uint32_t)walk->frames.count;
    walk->paths.count = (size_t)stack->depth + 1;
    ARRAY_PUSH(walk->paths, path);
    return true;
}

/* Gives the node that the stack's own samples go to, or NONE. */
static inline uint32_t charge(struct part_walk *walk, uint32_t position, uint32_t module) {
    const struct path *path = &ARRAY_LAST(walk->paths);
    uint64_t required = walk->plan.filter.masks[TRANSFORM_KEEP] | walk->plan.filter.masks[TRANSFORM_FOCUS];
    struct cost cost = stack_costs_self(walk->plan.costs, position);
    if (cost_is_zero(cost) || (path->met & required) != required || !walk->plan.admitted[module])
        return NONE;
    if (walk->frames.count == 1)
        open_frame(walk, (struct step){.key = FUNCTION_HIDDEN}, position);
    const struct open_frame *frame = &ARRAY_LAST(walk->frames);
    walk->frames_counted = walk->frames.count;
    count_self(walk, (struct foreseen_path){frame->node, frame->key, path->truncated}, module, cost);
    return frame->node;
}

/* Enters and counts a frame that is on the stacks from `position` up to `end`. */
ALWAYS_INLINE void foresee_frame(struct part_walk *walk, struct foreseen_path *path, struct step step,
                                 uint32_t position, uint32_t end, struct cost cost) {
    bool outermost = position >= walk->open_until[step.key];
    walk->open_until[step.key] = GREATER(walk->open_until[step.key], end);
    path->key = step.key;
    if (walk->nodes)
        path->node = find_or_add_child(walk, path->node, step.key, outermost);
    if (!cost_is_zero(cost))
        count_frame(walk,
                    &(struct open_frame){.node = path->node, step.key, position, .frames = step.frames, outermost},
                    false, cost);
}

/* What `descend` and `charge` do, but a frame's cost is that of the stack's subtree, and so it needs no closing. */
ALWAYS_INLINE struct stack_node foresee(struct part_walk *walk, uint32_t position, struct chain chain) {
    const struct stack_costs *costs = walk->plan.costs;
    const struct ordered_stack stack = costs->order.items[position];
    struct cost cost = stack_costs_between(costs, walk->part->next, LESSER(stack.end, walk->part->end));
    struct cost self = stack_costs_between(costs, walk->part->next, GREATER(position + 1, walk->part->next));
    struct foreseen_path path = walk->foreseen_paths.items[stack.depth];
    for (uint32_t at = chain.length; at--;)
        foresee_frame(walk, &path, walk->steps.items[chain.first_step + at], position, stack.end, cost);
    path.truncated |= stack.address == ADDRESS_TRUNCATED;
    walk->foreseen_paths.count = (size_t)stack.depth + 1;
    ARRAY_PUSH(walk->foreseen_paths, path);

    uint32_t reached = path.node;
    if (path.key == NONE && !cost_is_zero(self))
        foresee_frame(walk, &path, (struct step){.key = FUNCTION_HIDDEN}, position, position + 1, self);
    if (path.key != NONE)
        count_self(walk, path, chain.module, self);
    return (struct stack_node){reached, cost_is_zero(self) ? NONE : path.node};
}

static void skip_subtree(struct part_walk *walk, uint32_t position) {
    struct tree_part *part = walk->part;
    uint32_t end = LESSER(walk->plan.costs->order.items[position].end, part->end);
    struct stack_node *of_stack = walk->plan.tree->of_stack.items;
    for (; part->next < end; part->next++)
        of_stack[part->next] = (struct stack_node){NONE, NONE};
    walk->ancestors.count = 0;
}

/* False if there is no room for its nodes. */
static inline bool take_stack(struct part_walk *walk) {
    struct tree_part *part = walk->part;
    uint32_t position = walk->ancestors.count ? ARRAY_LAST(walk->ancestors) : part->next;
    uint32_t address = walk->plan.costs->order.items[position].address;
    uint32_t ahead = LESSER(position + 2 * ROWS_AHEAD, part->end);
    __builtin_prefetch(&walk->plan.costs->order.items[ahead]);
    __builtin_prefetch(&walk->plan.costs->now.before.items[ahead]);
    if (cost_is_zero(stack_costs_total(walk->plan.costs, position))) {
        skip_subtree(walk, position);
        return true;
    }
    if (!walk->chains[address].is_listed)
        list_steps(walk, address);
    struct chain chain = walk->chains[address];
    if (part->node_count + part->nodes_wanted > part->blocks.count * BLOCK_NODES)
        return false;
    if (walk->plan.foresees_costs) {
        struct stack_node nodes = foresee(walk, position, chain);
        if (walk->ancestors.count)
            walk->ancestors.count--;
        else
            walk->plan.tree->of_stack.items[part->next++] = nodes;
    } else if (!descend(walk, position, chain)) {
        skip_subtree(walk, position);
    } else if (walk->ancestors.count) {
        walk->ancestors.count--;
    } else {
        uint32_t reached = ARRAY_LAST(walk->frames).node;
        walk->plan.tree->of_stack.items[part->next++] =
            (struct stack_node){reached, charge(walk, position, chain.module)};
    }
    return true;
}

void tree_part_advance(struct tree_part *part, size_t count) {
    /* On this thread's stack, they share no cache line with another part's. */
    struct tree_part own = *part;
    struct part_walk walk = *own.walk;
    walk.part = &own;
    walk.nodes = walk.plan.tree->nodes.items;
    if (!own.node_count) {
        uint32_t root = add_node(&walk, NONE, NONE, false);
        root = walk.plan.tree->lacks_nodes ? CALL_TREE_ROOT : root;
        ARRAY_PUSH(walk.frames, {.node = root, .key = NONE});
        ARRAY_PUSH(walk.foreseen_paths, {root, NONE});
    }
    if (walk.plan.tree->lacks_nodes)
        walk.nodes = NULL;
    while (count-- && own.next < own.end && take_stack(&walk))
        continue;
    while (own.next == own.end && walk.frames.count > 1)
        close_frame(&walk);
    *own.walk = walk;
    *part = own;
}
