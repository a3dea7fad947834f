#include "record/formats/shown_stacks.h"

/* Where a stack has led. The shown frames above `shown` stand one for one for the call nodes above `node`. */
struct place {
    uint32_t node, shown;
};

struct builder {
    struct shown_stacks *stacks;
    const struct analysis *analysis;
    bool collapses;
    index_array chain; /* innermost first */
    index_array entered;
};

/* Steps back from `place` to the last node that is also above `target`, and lists those from there down to `target`,
 * the deepest first. Only collapsed recursion steps back at all. Parents precede children, so of two nodes the later
 * is never the common one. */
static struct place find_fork(struct builder *builder, struct place place, uint32_t target) {
    const struct call_node *nodes = builder->analysis->tree.nodes.items;
    builder->entered.count = 0;
    while (place.node != target) {
        if (place.node > target) {
            place = (struct place){nodes[place.node].parent, builder->stacks->frames.items[place.shown].parent};
        } else {
            ARRAY_PUSH(builder->entered, target);
            target = nodes[target].parent;
        }
    }
    return place;
}

/* The outermost of the chain's first `left` frames that has the key, or else `left`. */
static size_t find_in_chain(const struct builder *builder, size_t left, uint32_t key) {
    for (size_t at = left; at--;)
        if (builder->analysis->tree.keys.of_frame.items[builder->chain.items[at]] == key)
            return at;
    return left;
}

static struct place follow(struct builder *builder, struct place place, uint32_t address, uint32_t target) {
    const struct symbols *symbols = &builder->analysis->profile->symbols;
    const struct call_node *nodes = builder->analysis->tree.nodes.items;
    builder->chain.count = 0;
    for (uint32_t frame = symbols_frame_of(symbols, address); frame != NONE;
         frame = symbols->frames.items[frame].caller)
        ARRAY_PUSH(builder->chain, frame);
    size_t left = builder->chain.count;
    place = find_fork(builder, place, target);

    /* A collapsed call continues its earlier frame, which is now at this line. */
    size_t again =
        builder->collapses && place.shown != NONE ? find_in_chain(builder, left, nodes[place.node].key) : left;
    if (again < left && !builder->entered.count) {
        struct shown_node moved = builder->stacks->frames.items[place.shown];
        moved.frame = builder->chain.items[again];
        moved.address = address;
        place.shown = ARRAY_PUSH(builder->stacks->frames, moved);
    }
    for (size_t at = builder->entered.count; at--;) {
        uint32_t node = builder->entered.items[at];
        left = LESSER(find_in_chain(builder, left, nodes[node].key), builder->chain.count - 1);
        struct shown_node frame = {place.shown, nodes[node].key, builder->chain.items[left], address,
                                   left + 1 < builder->chain.count};
        place = (struct place){node, ARRAY_PUSH(builder->stacks->frames, frame)};
    }
    return place;
}

struct shown_stacks shown_stacks_build(const struct analysis *analysis) {
    struct shown_stacks stacks = {.analysis = analysis};
    struct builder builder = {.stacks = &stacks, .analysis = analysis};
    ARRAY_EACH (transform, analysis->query.transforms)
        builder.collapses |= transform->kind == TRANSFORM_COLLAPSE;
    uint32_t hidden = ARRAY_PUSH(stacks.frames, {NONE, FUNCTION_HIDDEN, FUNCTION_HIDDEN, NONE, false});
    ARRAY_RESIZE(stacks.of_position, analysis->costs.order.count, 0xff);
    ARRAY(struct place) places = {0}; /* by depth */
    ARRAY_PUSH(places, {CALL_TREE_ROOT, NONE});
    for (uint32_t position = 0; position < analysis->costs.order.count;) {
        const struct ordered_stack *stack = &analysis->costs.order.items[position];
        uint32_t reached = analysis->tree.of_stack.items[position].reached;
        if (reached == NONE) {
            position = stack->end;
            continue;
        }
        places.count = (size_t)stack->depth + 1;
        ARRAY_PUSH(places, follow(&builder, ARRAY_LAST(places), stack->address, reached));
        stacks.of_position.items[position++] = reached == CALL_TREE_ROOT ? hidden : ARRAY_LAST(places).shown;
    }
    ARRAY_FREE(places);
    ARRAY_FREE(builder.chain);
    ARRAY_FREE(builder.entered);
    return stacks;
}

void shown_stacks_free(struct shown_stacks *stacks) {
    ARRAY_FREE(stacks->frames);
    ARRAY_FREE(stacks->of_position);
}
