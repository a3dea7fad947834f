#include "core/query/lazy_tree.h"

#include "core/query/call_path.h"

enum {
    /* Followers are looked for once in so many levels, among at least so many members. */
    FOLLOWING_LEVELS = 64,
    FOLLOWING_MEMBERS = 64,
};

static const struct call_tree *tree_of(const struct lazy_tree *lazy, const struct branch *branch) {
    return branch->instance ? &lazy->analysis->instances : &lazy->analysis->tree;
}

const struct call_tree *lazy_tree_call_tree(const struct lazy_tree *lazy, uint32_t branch) {
    return tree_of(lazy, &lazy->branches.items[branch]);
}

const char *lazy_tree_label(const struct lazy_tree *lazy, uint32_t branch) {
    return keys_label(&lazy_tree_call_tree(lazy, branch)->keys, lazy->branches.items[branch].key);
}

static int compare_branches(const void *first, const void *second, void *context) {
    const struct lazy_tree *lazy = context;
    const struct branch *a = first;
    const struct branch *b = second;
    /* Callees are ordered by total cost, whatever the list above is sorted by. */
    bool by_self = lazy->order == ORDER_BY_SELF && (a->listed || lazy->shape == SHAPE_CALLERS);
    int order = by_self ? COMPARE(b->self.weight, a->self.weight) : 0;
    if (!order)
        order = COMPARE(b->total.weight, a->total.weight);
    /* Of equal totals, the one with less self cost is the caller, and reads better first. */
    if (!order)
        order = COMPARE(a->self.weight, b->self.weight);
    const struct keys *keys = &tree_of(lazy, a)->keys;
    if (!order)
        order = strcmp(keys_label(keys, a->key), keys_label(keys, b->key));
    return order ? order : COMPARE(a->key, b->key);
}

static bool has_next(const struct lazy_tree *lazy, const struct call_tree *tree, uint32_t node) {
    const struct call_node *at = &tree->nodes.items[node];
    if (lazy->shape == SHAPE_CALLERS)
        return at->parent != CALL_TREE_ROOT;
    return at->total.weight != at->self.weight || at->total.samples != at->self.samples;
}

static bool follows_self_cost(const struct lazy_tree *lazy, const struct branch *listed) {
    return lazy->shape == SHAPE_CALLERS && lazy->order == ORDER_BY_SELF && !cost_is_zero(listed->self);
}

static bool is_merged(const struct lazy_tree *lazy, const struct branch *branch) {
    return branch->listed && !branch->instance && lazy->analysis->instances.nodes.count &&
           labels_is_merged(&lazy->analysis->tree.keys.labels, branch->key);
}

static void list_function(struct lazy_tree *lazy, uint32_t parent, uint32_t key, bool instance) {
    struct branch branch = {.key = key, .parent = parent, .listed = true, .instance = instance};
    const struct call_tree *tree = tree_of(lazy, &branch);
    const struct key_total *total = &tree->totals.items[key];
    if (cost_is_zero(lazy->analysis->query.filter.charge & CHARGE_TO_WAIT ? total->self : total->total))
        return;
    branch.self = total->self;
    branch.total = total->total;
    branch.frames = total->frames;
    branch.has_children = is_merged(lazy, &branch);
    if (lazy->shape == SHAPE_CALLEES)
        branch.has_children |= total->total.weight != total->self.weight;
    else
        for (uint32_t node = total->first_node; node != NONE && !branch.has_children;) {
            const struct call_node *at = &tree->nodes.items[node];
            branch.has_children =
                has_next(lazy, tree, node) && !(follows_self_cost(lazy, &branch) && cost_is_zero(at->self));
            node = at->next_of_key;
        }
    ARRAY_PUSH(lazy->branches, branch);
}

/* Under recursion, gives each sample to the innermost of the function's nodes on its stack. */
static void subtract_nested(struct lazy_tree *lazy, const struct call_tree *tree, const struct branch *branch) {
    struct branch_member *members = lazy->members.items;
    SCOPED(map_free) struct map member_of_node = {0};
    for (uint32_t at = branch->first_member; at < lazy->members.count; at++) {
        const struct call_node *node = &tree->nodes.items[members[at].node];
        if (node->outermost)
            continue;
        for (uint32_t other = branch->first_member + member_of_node.table.count; other < lazy->members.count; other++)
            map_put(&member_of_node, members[other].node, other);
        uint32_t above = node->parent;
        while (tree->nodes.items[above].key != branch->key)
            above = tree->nodes.items[above].parent;
        cost_subtract(&members[map_get(&member_of_node, above)].total, node->total);
    }
}

static void gather_members(struct lazy_tree *lazy, struct branch *branch) {
    const struct call_tree *tree = tree_of(lazy, branch);
    for (uint32_t node = tree->totals.items[branch->key].first_node; node != NONE;) {
        const struct call_node *at = &tree->nodes.items[node];
        if (lazy->shape == SHAPE_CALLERS || at->outermost)
            ARRAY_PUSH(lazy->members, {node, node, .total = at->total});
        node = at->next_of_key;
    }
    branch->member_count = (uint32_t)lazy->members.count - branch->first_member;
    if (lazy->shape == SHAPE_CALLERS)
        subtract_nested(lazy, tree, branch);
}

/* Adds a caller or callee to the child of `parent` that has its key. `callee` is the called end of that step. */
static inline void count_step(struct lazy_tree *lazy, uint32_t parent, const struct call_tree *tree,
                              struct branch_member step, struct cost self, uint32_t callee) {
    const struct call_node *node = &tree->nodes.items[step.node];
    uint32_t *slot = &lazy->slot_of_key.items[node->key];
    if (*slot == NONE) {
        const struct branch *above = &lazy->branches.items[parent];
        *slot =
            ARRAY_PUSH(lazy->branches,
                       {.key = node->key, .parent = parent, .instance = above->instance, .level = above->level + 1});
    }
    lazy->step_count++;
    struct branch *child = &lazy->branches.items[*slot];
    cost_add(&child->self, self);
    cost_add(&child->total, step.total);
    child->frames |= node->frames;
    if (!child->member_count++ || step.total.weight > child->call_weight) {
        child->call_node = callee;
        child->call_weight = step.total.weight;
    }
    if (!child->has_children)
        child->has_children = has_next(lazy, tree, step.node) &&
                              !(follows_self_cost(lazy, &lazy->branches.items[parent]) && cost_is_zero(self));
}

static int compare_nodes(const void *first, const void *second) {
    return COMPARE(((const struct branch_member *)first)->node, ((const struct branch_member *)second)->node);
}

static int compare_partings(const void *first, const void *second) {
    const struct branch_member *a = first;
    const struct branch_member *b = second;
    return COMPARE(key_pair(a->parting, a->origin), key_pair(b->parting, b->origin));
}

/* A recursion has a member for each depth that was sampled, and to move them all at each level would take quadratic
 * time. So they follow the heaviest, up to the last node whose caller is alike. Those that part soonest come last. */
static void choose_followers(struct lazy_tree *lazy, struct branch *branch, const struct call_tree *tree) {
    struct branch_member *members = lazy->members.items + branch->first_member;
    qsort(members, branch->member_count, sizeof *members, compare_nodes); /* neighbours in the tree, mostly */
    const struct branch_member *heaviest = members;
    for (uint32_t at = 0; at < branch->member_count; at++)
        heaviest = members[at].total.weight >= heaviest->total.weight ? &members[at] : heaviest;
    SCOPED(call_path_free) struct call_path leader = {0};
    SCOPED(call_path_free) struct call_path own = {0};
    call_path_move(&leader, tree, branch->leader = heaviest->node);
    for (uint32_t at = 0; at < branch->member_count; at++) {
        call_path_move(&own, tree, members[at].node);
        size_t common = call_path_common_length(&leader, &own);
        size_t levels = common - LESSER(common, 2);
        members[at].node = call_path_ancestor(&own, levels);
        members[at].parting = call_path_ancestor(&leader, levels);
    }
    qsort(members, branch->member_count, sizeof *members, compare_partings);
    branch->follower_count = branch->member_count;
    lazy->step_count += branch->member_count;
}

/* The followers take one step together, and their child is the first. */
static void step_followers(struct lazy_tree *lazy, uint32_t parent, const struct call_tree *tree) {
    struct branch *branch = &lazy->branches.items[parent];
    const struct branch_member *members = lazy->members.items + branch->first_member;
    while (branch->follower_count && members[branch->follower_count - 1].parting == branch->leader)
        branch->follower_count--;
    if (!branch->follower_count)
        return;
    struct branch_member step = {tree->nodes.items[branch->leader].parent, .total = branch->total};
    struct cost self = branch->self;
    for (uint32_t at = branch->follower_count; at < branch->member_count; at++) {
        cost_subtract(&step.total, members[at].total);
        cost_subtract(&self, tree->nodes.items[members[at].origin].self);
    }
    count_step(lazy, parent, tree, step, self, branch->leader);
    ARRAY_LAST(lazy->branches).leader = step.node;
}

/* Moves each member but the followers to its caller. One that has none, or no cost, is left with NONE. */
static void step_to_callers(struct lazy_tree *lazy, uint32_t parent, const struct call_tree *tree) {
    struct branch branch = lazy->branches.items[parent];
    for (uint32_t at = branch.follower_count; at < branch.member_count; at++) {
        struct branch_member *member = &lazy->members.items[branch.first_member + at];
        uint32_t callee = member->node;
        member->node = tree->nodes.items[callee].parent;
        if (member->node == CALL_TREE_ROOT || cost_is_zero(member->total))
            member->node = NONE;
        else
            count_step(lazy, parent, tree, *member, tree->nodes.items[member->origin].self, callee);
    }
}

/* Appends a member for each callee. */
static void step_to_callees(struct lazy_tree *lazy, uint32_t parent, const struct call_tree *tree) {
    struct branch branch = lazy->branches.items[parent];
    const struct call_node *nodes = tree->nodes.items;
    for (uint32_t at = 0; at < branch.member_count; at++) {
        uint32_t caller = lazy->members.items[branch.first_member + at].node;
        for (uint32_t node = nodes[caller].first_child; node != NONE; node = nodes[node].next_sibling) {
            struct branch_member step = {node, node, .total = nodes[node].total};
            if (cost_is_zero(step.total))
                continue;
            ARRAY_PUSH(lazy->members, step);
            count_step(lazy, parent, tree, step, nodes[node].self, node);
        }
    }
}

/* A stable counting sort of the members from `start` to `end`, by their child. Those without one come last. */
static void group_members(struct lazy_tree *lazy, const struct call_tree *tree, size_t first_child, uint32_t start,
                          uint32_t end) {
    uint32_t rest = start;
    for (size_t at = first_child; at < lazy->branches.count; at++) {
        struct branch *child = &lazy->branches.items[at];
        child->first_member = rest;
        rest += child->member_count;
        if (child->member_count == end - start)
            return;
        child->member_count = 0;
    }
    size_t copy = lazy->members.count;
    ARRAY_RESIZE(lazy->members, copy + (end - start), 0);
    struct branch_member *members = lazy->members.items;
    memcpy(members + copy, members + start, (end - start) * sizeof *members);
    for (size_t at = copy; at < lazy->members.count; at++) {
        if (members[at].node == NONE) {
            members[rest++] = members[at];
            continue;
        }
        struct branch *child = &lazy->branches.items[lazy->slot_of_key.items[tree->nodes.items[members[at].node].key]];
        members[child->first_member + child->member_count++] = members[at];
    }
    lazy->members.count = copy;
}

static void open_callers(struct lazy_tree *lazy, uint32_t parent, const struct call_tree *tree) {
    size_t first = lazy->branches.count;
    struct branch *opening = &lazy->branches.items[parent];
    if (!opening->follower_count && (opening->level + 1) % FOLLOWING_LEVELS == 0 &&
        opening->member_count >= FOLLOWING_MEMBERS)
        choose_followers(lazy, opening, tree);
    step_followers(lazy, parent, tree);
    step_to_callers(lazy, parent, tree);
    struct branch branch = lazy->branches.items[parent];
    if (branch.follower_count)
        lazy->branches.items[first].member_count--; /* their step together is no member */
    group_members(lazy, tree, first, branch.first_member + branch.follower_count,
                  branch.first_member + branch.member_count);
    if (branch.follower_count) {
        struct branch *child = &lazy->branches.items[first];
        child->first_member = branch.first_member;
        child->member_count += child->follower_count = branch.follower_count;
    }
}

static void open_steps(struct lazy_tree *lazy, uint32_t parent) {
    size_t first = lazy->branches.count;
    struct branch *branch = &lazy->branches.items[parent];
    const struct call_tree *tree = tree_of(lazy, branch);
    if (branch->listed)
        gather_members(lazy, branch);
    if (lazy->shape == SHAPE_CALLERS) {
        open_callers(lazy, parent, tree);
    } else {
        uint32_t start = (uint32_t)lazy->members.count;
        step_to_callees(lazy, parent, tree);
        group_members(lazy, tree, first, start, (uint32_t)lazy->members.count);
    }

    bool needs_self = follows_self_cost(lazy, &lazy->branches.items[parent]);
    size_t kept = first;
    for (size_t at = first; at < lazy->branches.count; at++) {
        struct branch child = lazy->branches.items[at];
        lazy->slot_of_key.items[child.key] = NONE;
        if (!needs_self || !cost_is_zero(child.self))
            lazy->branches.items[kept++] = child;
    }
    lazy->branches.count = kept;
}

void lazy_tree_open(struct lazy_tree *lazy, uint32_t branch) {
    const struct analysis *analysis = lazy->analysis;
    struct branch opening = lazy->branches.items[branch];
    if (opening.opened)
        return;
    uint32_t first = (uint32_t)lazy->branches.count;
    if (opening.listed)
        lazy->branches.items[branch].first_member = (uint32_t)lazy->members.count;
    if (branch == ROOT_ROW && lazy->shape != SHAPE_TOP_DOWN) {
        for (uint32_t key = 0; key < analysis->tree.totals.count; key++)
            list_function(lazy, branch, key, false);
    } else if (is_merged(lazy, &opening)) {
        for (uint32_t key = 0; key < analysis->instances.totals.count; key++)
            if (labels_row_function(&analysis->tree.keys.labels, key) == opening.key)
                list_function(lazy, branch, key, true);
    } else {
        open_steps(lazy, branch);
    }
    struct branch *opened = &lazy->branches.items[branch];
    opened->opened = true;
    opened->first_child = first;
    opened->child_count = (uint32_t)lazy->branches.count - first;
    opened->has_children = opened->child_count != 0;
    qsort_r(lazy->branches.items + first, opened->child_count, sizeof *opened, compare_branches, lazy);
}

void lazy_tree_close(struct lazy_tree *lazy, uint32_t branch) {
    struct branch *closing = &lazy->branches.items[branch];
    lazy->branches.count = closing->first_child;
    lazy->members.count = closing->first_member;
    closing->opened = false;
}

uint32_t lazy_tree_child(struct lazy_tree *lazy, uint32_t branch, uint32_t key) {
    lazy_tree_open(lazy, branch);
    const struct branch *parent = &lazy->branches.items[branch];
    for (uint32_t child = parent->first_child; child < parent->first_child + parent->child_count; child++)
        if (lazy->branches.items[child].key == key)
            return child;
    return NONE;
}

void lazy_tree_init(struct lazy_tree *lazy, const struct analysis *analysis, enum tree_shape shape,
                    enum tree_order order) {
    *lazy = (struct lazy_tree){.analysis = analysis, .shape = shape, .order = order};
    struct cost whole = analysis_total(analysis);
    ARRAY_RESIZE(lazy->slot_of_key, analysis->tree.keys.count, 0xff);
    ARRAY_PUSH(lazy->members, {CALL_TREE_ROOT, CALL_TREE_ROOT, .total = whole});
    ARRAY_PUSH(lazy->branches, {.total = whole, .key = NONE, .parent = NONE, .member_count = 1});
    lazy_tree_open(lazy, ROOT_ROW);
}

void lazy_tree_free(struct lazy_tree *lazy) {
    ARRAY_FREE(lazy->branches);
    ARRAY_FREE(lazy->members);
    ARRAY_FREE(lazy->slot_of_key);
}

/* Walks the heaviest stack into `callee` outwards, past the callee's frame, to its caller's frame. */
static struct call_site find_call_site(const struct analysis *analysis, const struct call_tree *tree, uint32_t callee) {
    const struct profile *profile = analysis->profile;
    const struct call_node *node = &tree->nodes.items[callee];
    uint32_t caller_key = tree->nodes.items[node->parent].key;
    bool passed_callee = false;
    for (uint32_t stack = analysis->costs.order.items[node->entry].stack; stack != NONE;
         stack = profile->trace.stacks.items[stack].parent) {
        uint32_t address = profile->trace.stacks.items[stack].address;
        for (uint32_t frame = symbols_frame_of(&profile->symbols, address); frame != NONE;
             frame = profile->symbols.frames.items[frame].caller) {
            uint32_t key = tree->keys.of_frame.items[frame];
            if (passed_callee && key == caller_key && address != ADDRESS_TRUNCATED)
                return (struct call_site){address, frame};
            passed_callee |= key == node->key;
        }
    }
    return (struct call_site){NONE, NONE};
}

struct call_site lazy_tree_call_site(const struct lazy_tree *lazy, uint32_t branch) {
    const struct branch *row = &lazy->branches.items[branch];
    if (row->listed || !row->member_count || branch == ROOT_ROW)
        return (struct call_site){NONE, NONE};
    return find_call_site(lazy->analysis, tree_of(lazy, row), row->call_node);
}

uint8_t *lazy_tree_scope(struct lazy_tree *lazy, uint32_t branch) {
    const struct branch *row = &lazy->branches.items[branch];
    const struct call_tree *tree = tree_of(lazy, row);
    const struct call_node *nodes = tree->nodes.items;
    uint8_t *scope = memory_zeroed(tree->nodes.count, sizeof *scope);
    uint32_t listed_key = NONE; /* a deeper frame of the listed function takes its samples to another path */
    if (row->listed) {
        for (uint32_t node = tree->totals.items[row->key].first_node; node != NONE; node = nodes[node].next_of_key)
            scope[node] = SCOPE_HERE | SCOPE_COUNTED;
    } else {
        uint32_t steps = 0; /* from a member's origin up to the node that it has in this row */
        for (const struct branch *at = row; lazy->shape == SHAPE_CALLERS && at->key != NONE && !at->listed; steps++)
            at = &lazy->branches.items[at->parent];
        for (uint32_t at = 0; at < row->member_count; at++) {
            uint32_t node = lazy->members.items[row->first_member + at].origin;
            scope[node] |= SCOPE_COUNTED;
            if (lazy->shape == SHAPE_CALLERS)
                listed_key = nodes[node].key;
            for (uint32_t step = 0; step < steps; step++)
                node = nodes[node].parent;
            scope[node] |= SCOPE_HERE;
        }
    }
    for (size_t node = 1; node < tree->nodes.count; node++)
        if (nodes[node].key != listed_key)
            scope[node] |= scope[nodes[node].parent] & SCOPE_COUNTED;
    return scope;
}
