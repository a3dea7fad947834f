#include "sym/code/loops.h"

#include "core/base/text.h"

enum {
    DEEPEST_LOOP = 24,
    MOST_BRANCHES_OF_A_COPY = 2,
};

struct search_state {
    uint32_t order, lowest, next_edge; /* `order` is 0 until it is met */
    bool on_stack, is_header;
};

/* Node `count` stands for a jump table: each computed jump leads to it, and it leads to all that nothing else does. */
struct finder {
    const struct flow_node *nodes;
    uint32_t count;
    index_array table_targets;
    struct search_state *states;
    uint32_t *region; /* by node: the innermost loop that it is known to lie in */
    struct loop_nest *nest;
    index_array stack, path;
    uint32_t met;
};

bool function_never_returns(const char *name) {
    static const char *const whole[] = {"abort",          "exit",
                                        "_exit",          "_Exit",
                                        "longjmp",        "siglongjmp",
                                        "__longjmp_chk",  "__cxa_throw",
                                        "__cxa_rethrow",  "_Unwind_Resume",
                                        "std::terminate", "__clang_call_terminate",
                                        "runtime.throw",  "runtime.gopanic",
                                        "__assert_fail",  "__stack_chk_fail"};
    /* Go's morestack returns, but only to start the function again. */
    static const char *const prefixes[] = {"std::__throw_",
                                           "std::__1::__throw_",
                                           "__cxa_throw_",
                                           "core::panicking::",
                                           "runtime.panic",
                                           "runtime.goPanic",
                                           "runtime.morestack",
                                           "alloc::raw_vec::handle_error",
                                           "alloc::raw_vec::capacity_overflow",
                                           "alloc::alloc::handle_alloc_error"};
    OWNED char *bare = text_copy_bytes(name, strcspn(name, "@"));
    for (size_t at = 0; at < COUNT_OF(whole); at++)
        if (text_equal(bare, whole[at]))
            return true;
    for (size_t at = 0; at < COUNT_OF(prefixes); at++)
        if (text_starts_with(bare, prefixes[at]))
            return true;
    return text_starts_with(bare, "core::") && (text_ends_with(bare, "_fail") || text_ends_with(bare, "_failed"));
}

static uint32_t edge_count(const struct finder *finder, uint32_t node) {
    return node == finder->count ? (uint32_t)finder->table_targets.count : 2;
}

/* NONE where there is no such edge. */
static uint32_t successor(const struct finder *finder, uint32_t node, uint32_t edge) {
    if (node == finder->count)
        return finder->table_targets.items[edge];
    const struct flow_node *from = &finder->nodes[node];
    if (edge)
        return from->is_computed ? finder->count : from->destination;
    return from->falls_through && node + 1 < finder->count ? node + 1 : NONE;
}

static void find_table_targets(struct finder *finder) {
    OWNED bool *reached = memory_zeroed(finder->count, sizeof *reached);
    for (uint32_t start = 0; start < finder->count; start++) {
        if (reached[start] || (start && finder->nodes[start].traits.is_padding))
            continue;
        if (start)
            ARRAY_PUSH(finder->table_targets, start);
        for (ARRAY_PUSH(finder->stack, start); finder->stack.count;) {
            uint32_t node = finder->stack.items[--finder->stack.count];
            if (node >= finder->count || reached[node])
                continue;
            reached[node] = true;
            ARRAY_PUSH(finder->stack, successor(finder, node, 0));
            ARRAY_PUSH(finder->stack, successor(finder, node, 1));
        }
    }
}

/* The search enters a component at its root, which is therefore its header. */
static void take_component(struct finder *finder, uint32_t root, uint32_t parent) {
    bool is_loop = ARRAY_LAST(finder->stack) != root ||
                   (root < finder->count && finder->nodes[root].destination == root && !finder->states[root].is_header);
    struct natural_loop loop = {root, NONE, 0, parent,
                                parent == NONE ? 1 : finder->nest->loops.items[parent].depth + 1};
    for (uint32_t node = NONE; node != root;) {
        node = finder->stack.items[--finder->stack.count];
        finder->states[node].on_stack = false;
        if (is_loop)
            finder->region[node] = (uint32_t)finder->nest->loops.count;
        if (node < finder->count) {
            loop.first = LESSER(loop.first, node);
            loop.last = GREATER(loop.last, node);
        }
    }
    if (is_loop)
        ARRAY_PUSH(finder->nest->loops, loop);
}

static void enter(struct finder *finder, uint32_t node) {
    finder->met++;
    finder->states[node] = (struct search_state){finder->met, finder->met, 0, true, finder->states[node].is_header};
    ARRAY_PUSH(finder->stack, node);
    ARRAY_PUSH(finder->path, node);
}

/* Tarjan's algorithm, without recursion. Nodes with an order above `earlier` have been met in this region. */
static void search_from(struct finder *finder, uint32_t start, uint32_t region, uint32_t earlier) {
    struct search_state *states = finder->states;
    enter(finder, start);
    while (finder->path.count) {
        uint32_t node = ARRAY_LAST(finder->path);
        if (states[node].next_edge < edge_count(finder, node)) {
            uint32_t next = successor(finder, node, states[node].next_edge++);
            if (next == NONE || finder->region[next] != region || states[next].is_header)
                continue;
            if (states[next].order <= earlier)
                enter(finder, next);
            else if (states[next].on_stack)
                states[node].lowest = LESSER(states[node].lowest, states[next].order);
            continue;
        }
        if (--finder->path.count)
            states[ARRAY_LAST(finder->path)].lowest =
                LESSER(states[ARRAY_LAST(finder->path)].lowest, states[node].lowest);
        if (states[node].lowest == states[node].order)
            take_component(finder, node, region);
    }
}

/* Scalar code too moves whole registers, to copy a structure or to spill. So moves count only in a loop that does
 * little else. */
static void measure_vectors(const struct finder *finder) {
    struct mix {
        uint32_t moved_bits, branches;
        bool does_more;
    };
    struct loop_nest *nest = finder->nest;
    OWNED struct mix *mixes = memory_zeroed(nest->loops.count, sizeof *mixes);
    for (uint32_t at = 0; at < finder->count; at++) {
        const struct flow_node *node = &finder->nodes[at];
        uint32_t id = finder->region[at];
        if (id == NONE)
            continue;
        mixes[id].moved_bits = GREATER(mixes[id].moved_bits, node->traits.moved_bits);
        mixes[id].branches += node->flow == FLOW_BRANCH;
        mixes[id].does_more |= node->flow == FLOW_CALL || node->traits.is_scalar_float;
        nest->loops.items[id].vector_bits = GREATER(nest->loops.items[id].vector_bits, node->traits.packed_bits);
        nest->loops.items[id].is_scalable |= node->traits.is_scalable;
    }
    for (size_t id = nest->loops.count; id--;) {
        struct natural_loop *loop = &nest->loops.items[id];
        if (!mixes[id].does_more && mixes[id].branches <= MOST_BRANCHES_OF_A_COPY)
            loop->vector_bits = GREATER(loop->vector_bits, mixes[id].moved_bits);
        if (loop->parent == NONE)
            continue;
        struct natural_loop *parent = &nest->loops.items[loop->parent];
        parent->vector_bits = GREATER(parent->vector_bits, loop->vector_bits);
        parent->is_scalable |= loop->is_scalable;
        mixes[loop->parent].does_more = true;
    }
}

struct loop_nest loop_nest_find(const struct flow_node *nodes, uint32_t count) {
    struct loop_nest nest = {0};
    ARRAY_RESIZE(nest.innermost, (size_t)count + 1, 0xff);
    OWNED struct search_state *states = memory_zeroed((size_t)count + 1, sizeof *states);
    struct finder finder = {nodes, count, .states = states, .region = nest.innermost.items, .nest = &nest};
    find_table_targets(&finder);
    for (uint32_t node = 0; node < count; node++)
        if (!states[node].order)
            search_from(&finder, node, NONE, 0);
    for (uint32_t id = 0; id < nest.loops.count; id++) {
        struct natural_loop loop = nest.loops.items[id];
        states[loop.header].is_header = true;
        if (loop.depth < DEEPEST_LOOP)
            search_from(&finder, loop.header, id, finder.met);
        if (loop.header == count)
            nest.loops.items[id].header = loop.first;
    }
    measure_vectors(&finder);
    nest.innermost.count = count;
    ARRAY_FREE(finder.table_targets);
    ARRAY_FREE(finder.stack);
    ARRAY_FREE(finder.path);
    return nest;
}

void loop_nest_free(struct loop_nest *nest) {
    ARRAY_FREE(nest->loops);
    ARRAY_FREE(nest->innermost);
}

bool loop_nest_holds(const struct loop_nest *nest, uint32_t loop, uint32_t instruction) {
    uint32_t at = instruction < nest->innermost.count ? nest->innermost.items[instruction] : NONE;
    while (at != NONE && at != loop)
        at = nest->loops.items[at].parent;
    return at != NONE;
}
