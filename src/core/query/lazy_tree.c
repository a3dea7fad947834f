#include "core/query/lazy_tree.h"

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

/* These two iterate over a node's neighbours in the tree's direction: its parent, or its children. */
static uint32_t first_step(const struct lazy_tree *lazy, const struct call_tree *tree, uint32_t from) {
    if (lazy->shape != SHAPE_CALLERS)
        return tree->nodes.items[from].first_child;
    uint32_t parent = tree->nodes.items[from].parent;
    return parent == CALL_TREE_ROOT ? NONE : parent;
}

static uint32_t next_step(const struct lazy_tree *lazy, const struct call_tree *tree, uint32_t node) {
    return lazy->shape == SHAPE_CALLERS ? NONE : tree->nodes.items[node].next_sibling;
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

/* Under recursion, gives each sample to the innermost of the function's nodes on its stack. The members are in
 * depth-first order, so a node's nearest ancestor with the same key is on the stack of open ones. */
static void subtract_nested(struct lazy_tree *lazy, const struct call_tree *tree, const struct branch *branch) {
    SCOPED(index_array_free) index_array open = {0};
    struct branch_member *members = lazy->members.items;
    for (uint32_t at = branch->first_member; at < lazy->members.count; at++) {
        const struct call_node *node = &tree->nodes.items[members[at].node];
        if (node->outermost) {
            open.count = 0;
        } else {
            uint32_t above = node->parent;
            while (tree->nodes.items[above].key != branch->key)
                above = tree->nodes.items[above].parent;
            while (open.count && members[ARRAY_LAST(open)].node != above)
                open.count--;
            if (open.count)
                cost_subtract(&members[ARRAY_LAST(open)].total, node->total);
        }
        ARRAY_PUSH(open, at);
    }
}

static void gather_members(struct lazy_tree *lazy, struct branch *branch) {
    if (!branch->listed || branch->member_count)
        return;
    const struct call_tree *tree = tree_of(lazy, branch);
    branch->first_member = (uint32_t)lazy->members.count;
    for (uint32_t node = tree->totals.items[branch->key].first_node; node != NONE;) {
        const struct call_node *at = &tree->nodes.items[node];
        if (lazy->shape == SHAPE_CALLERS || at->outermost)
            ARRAY_PUSH(lazy->members, {node, node, at->total});
        node = at->next_of_key;
    }
    branch->member_count = (uint32_t)lazy->members.count - branch->first_member;
    if (lazy->shape == SHAPE_CALLERS)
        subtract_nested(lazy, tree, branch);
}

/* Calls `visit` for each caller or callee of the branch's members. `callee` is the called end of that step. */
static void each_step(struct lazy_tree *lazy, uint32_t parent,
                      void (*visit)(struct lazy_tree *, uint32_t parent, struct branch_member, uint32_t callee)) {
    struct branch branch = lazy->branches.items[parent];
    const struct call_tree *tree = tree_of(lazy, &branch);
    for (uint32_t at = 0; at < branch.member_count; at++) {
        struct branch_member member = lazy->members.items[branch.first_member + at];
        for (uint32_t node = first_step(lazy, tree, member.node); node != NONE; node = next_step(lazy, tree, node)) {
            struct branch_member step = {node, node, tree->nodes.items[node].total};
            if (lazy->shape == SHAPE_CALLERS)
                step = (struct branch_member){node, member.origin, member.total};
            if (!cost_is_zero(step.total))
                visit(lazy, parent, step, lazy->shape == SHAPE_CALLERS ? member.node : node);
        }
    }
}

static void count_step(struct lazy_tree *lazy, uint32_t parent, struct branch_member step, uint32_t callee) {
    (void)callee;
    const struct branch above = lazy->branches.items[parent];
    const struct call_tree *tree = tree_of(lazy, &above);
    const struct call_node *node = &tree->nodes.items[step.node];
    uint32_t *slot = &lazy->slot_of_key.items[node->key];
    if (*slot == NONE)
        *slot = ARRAY_PUSH(lazy->branches, {.key = node->key, .parent = parent, .instance = above.instance});
    struct branch *child = &lazy->branches.items[*slot];
    struct cost self = tree->nodes.items[step.origin].self;
    cost_add(&child->self, self);
    cost_add(&child->total, step.total);
    child->frames |= node->frames;
    child->member_count++;
    child->has_children |= has_next(lazy, tree, step.node) && !(follows_self_cost(lazy, &above) && cost_is_zero(self));
}

static void store_step(struct lazy_tree *lazy, uint32_t parent, struct branch_member step, uint32_t callee) {
    uint32_t key = lazy_tree_call_tree(lazy, parent)->nodes.items[step.node].key;
    struct branch *child = &lazy->branches.items[lazy->slot_of_key.items[key]];
    if (!child->member_count || step.total.weight > child->call_weight) {
        child->call_node = callee;
        child->call_weight = step.total.weight;
    }
    lazy->members.items[child->first_member + child->member_count++] = step;
}

static void open_steps(struct lazy_tree *lazy, uint32_t parent) {
    size_t first = lazy->branches.count;
    gather_members(lazy, &lazy->branches.items[parent]);
    each_step(lazy, parent, count_step);
    size_t members = lazy->members.count;
    for (size_t at = first; at < lazy->branches.count; at++) {
        struct branch *child = &lazy->branches.items[at];
        child->first_member = (uint32_t)members;
        members += child->member_count;
        child->member_count = 0;
    }
    ARRAY_RESIZE(lazy->members, members, 0);
    each_step(lazy, parent, store_step);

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
    ARRAY_PUSH(lazy->members, {CALL_TREE_ROOT, CALL_TREE_ROOT, whole});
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
        for (uint32_t at = 0; at < row->member_count; at++) {
            const struct branch_member *member = &lazy->members.items[row->first_member + at];
            scope[member->node] |= SCOPE_HERE;
            scope[member->origin] |= SCOPE_COUNTED;
            if (lazy->shape == SHAPE_CALLERS)
                listed_key = nodes[member->origin].key;
        }
    }
    for (size_t node = 1; node < tree->nodes.count; node++)
        if (nodes[node].key != listed_key)
            scope[node] |= scope[nodes[node].parent] & SCOPE_COUNTED;
    return scope;
}
