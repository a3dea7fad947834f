/* Constant propagation over the control flow graph, for one register at a time. Jump tables and exceptions make edges
 * that the code does not show, and each is allowed for below. */
#include "sym/code/register_calls.h"

/* What a register holds, when that is not the pointer in one slot. */
#define UNREACHED 0
#define VARIES UINT64_MAX

enum {
    LARGEST_CODE_BYTES = 1 << 20,
};

struct node {
    uint64_t address;
    struct step step;
    struct register_use use;
    uint64_t slot;        /* that it loads a pointer from, or 0 */
    uint32_t destination; /* of a direct jump within the code, or NONE */
    bool is_exit;         /* a return or a tail call */
    bool reaches_exit;
    uint64_t held; /* before the instruction */
};

struct graph {
    ARRAY(struct node) nodes;
    index_array changed;
    uint64_t held_anywhere; /* by the jumps that may lead to any instruction */
};

static bool falls_through(const struct node *node) {
    return node->step.flow != FLOW_JUMP && node->step.flow != FLOW_RETURN;
}

/* False if a jump leads into the middle of an instruction, or some bytes are none. */
static bool build_graph(struct graph *graph, const struct isa *isa, const struct code *code, const step_array *steps) {
    for (uint32_t offset = 0; offset < code->size; offset += ARRAY_LAST(graph->nodes).step.size) {
        struct step step = steps->items[graph->nodes.count];
        if (step.flow == FLOW_UNDECODED)
            return false;
        struct code_bytes bytes = {code->bytes + offset, step.size, code->start + offset};
        bool follows_epilogue = offset && ARRAY_LAST(graph->nodes).use.moves_stack;
        ARRAY_PUSH(graph->nodes, {bytes.address, step, isa->register_use(bytes), isa->loaded_slot(bytes), NONE,
                                  step.flow == FLOW_RETURN ||
                                      (step.flow == FLOW_JUMP && (follows_epilogue || step.aim == AIM_SLOT))});
    }
    ARRAY_EACH (node, graph->nodes) {
        if (node->step.aim != AIM_DIRECT || node->step.flow == FLOW_CALL ||
            node->step.target - code->start >= code->size)
            continue;
        node->destination = (uint32_t)ARRAY_COUNT_UP_TO(graph->nodes, address, node->step.target) - 1;
        node->is_exit = false;
        if (graph->nodes.items[node->destination].address != node->step.target)
            return false;
    }
    return true;
}

/* Only a loop takes another pass, so a few are enough for real code. */
static void find_paths_to_exits(struct graph *graph) {
    struct node *nodes = graph->nodes.items;
    for (unsigned pass = 0; pass < 8; pass++)
        for (size_t at = graph->nodes.count; at--;)
            nodes[at].reaches_exit =
                nodes[at].is_exit || (nodes[at].destination != NONE && nodes[nodes[at].destination].reaches_exit) ||
                (falls_through(&nodes[at]) && at + 1 < graph->nodes.count && nodes[at + 1].reaches_exit);
}

static bool merge(uint64_t *held, uint64_t other) {
    uint64_t before = *held;
    *held = before == UNREACHED || before == other ? other : VARIES;
    return *held != before;
}

static void flow_to(struct graph *graph, size_t node, uint64_t held) {
    if (node < graph->nodes.count && merge(&graph->nodes.items[node].held, held))
        ARRAY_PUSH(graph->changed, (uint32_t)node);
}

static void flow_anywhere(struct graph *graph, uint64_t held) {
    if (merge(&graph->held_anywhere, held))
        for (size_t at = 0; at < graph->nodes.count; at++)
            flow_to(graph, at, graph->held_anywhere);
}

static void propagate(struct graph *graph, uint32_t bit) {
    while (graph->changed.count) {
        uint32_t at = graph->changed.items[--graph->changed.count];
        const struct node *node = &graph->nodes.items[at];
        enum flow flow = node->step.flow;
        uint64_t held = node->held;
        if (node->use.written & bit)
            held = node->slot ? node->slot : VARIES;
        /* A call that never returns may be followed by another call's landing pad. */
        if (falls_through(node))
            flow_to(graph, at + 1, flow == FLOW_CALL && !node->reaches_exit ? VARIES : held);
        bool is_through_slot = node->use.target == bit && held != VARIES;
        if (node->destination != NONE)
            flow_to(graph, node->destination, held);
        else if ((flow == FLOW_JUMP || flow == FLOW_BRANCH) && !node->is_exit && !is_through_slot)
            flow_anywhere(graph, node->step.aim == AIM_DIRECT ? VARIES : held); /* a cold part, or a jump table */
    }
}

static void follow_register(struct graph *graph, uint32_t bit, struct step *steps) {
    ARRAY_EACH (node, graph->nodes)
        node->held = UNREACHED;
    graph->held_anywhere = UNREACHED;
    /* The entry comes first. What that does not lead to is a landing pad, or else padding. */
    for (size_t at = 0; at < graph->nodes.count; at++) {
        const struct node *node = &graph->nodes.items[at];
        if (!at || (node->held == UNREACHED && !node->use.is_padding))
            flow_to(graph, at, VARIES);
        propagate(graph, bit);
    }
    ARRAY_EACH (node, graph->nodes)
        if (node->use.target == bit && node->held != VARIES)
            steps[node - graph->nodes.items] = (struct step){node->step.size, node->step.flow, AIM_SLOT, node->held};
}

static void follow_registers(const struct isa *isa, const struct code *code, step_array *steps) {
    struct graph graph = {0};
    if (build_graph(&graph, isa, code, steps)) {
        find_paths_to_exits(&graph);
        uint32_t loaded = 0;
        uint32_t called = 0;
        ARRAY_EACH (node, graph.nodes) {
            loaded |= node->slot ? node->use.written : 0;
            called |= node->use.target;
        }
        for (uint32_t left = loaded & called; left; left &= left - 1)
            follow_register(&graph, left & -left, steps->items);
    }
    ARRAY_FREE(graph.nodes);
    ARRAY_FREE(graph.changed);
}

step_array register_calls_decode(const struct isa *isa, const struct code *code) {
    step_array steps = {0};
    bool loads_slot = false;
    bool has_unknown_call = false;
    for (uint32_t offset = 0; offset < code->size; offset += ARRAY_LAST(steps).size) {
        struct step step = isa_step(isa, code, offset);
        struct code_bytes bytes = {code->bytes + offset, step.size, code->start + offset};
        loads_slot |= isa->loaded_slot && isa->loaded_slot(bytes);
        has_unknown_call |= step.aim == AIM_UNKNOWN && (step.flow == FLOW_CALL || step.flow == FLOW_JUMP);
        ARRAY_PUSH(steps, step);
    }
    if (loads_slot && has_unknown_call && code->size <= LARGEST_CODE_BYTES)
        follow_registers(isa, code, &steps);
    return steps;
}
