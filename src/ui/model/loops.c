/* The loops of a site, with their costs and lines. */
#include "sym/code/loops.h"

#include "sym/code/isa.h"
#include "ui/model/listing_state.h"

static struct flow_node node_of(const struct site_code *code, size_t at) {
    const struct instruction *instruction = &code->instructions.items[at];
    const struct piece *piece = instruction->piece;
    struct step step = instruction->step;
    struct flow_node node = {instruction->destination, .flow = step.flow,
                             .is_computed = step.flow == FLOW_JUMP && step.aim == AIM_UNKNOWN};
    if (piece->isa->traits && step.flow == FLOW_ONWARD)
        node.traits = piece->isa->traits(
            (struct code_bytes){piece->code.bytes + (instruction->address - piece->code.address), step.size});
    bool leaves =
        step.flow == FLOW_CALL && instruction->target && function_never_returns(instruction->target->function->name);
    node.falls_through = step.flow != FLOW_JUMP && step.flow != FLOW_RETURN && !node.traits.traps && !leaves &&
                         at + 1 < code->instructions.count && !site_begins_part(code, at + 1);
    return node;
}

/* A loop's line is the first that has a branch which repeats or ends it: that of its `for`, rather than of a `break`.
 * If the host has such a branch, the loop is the host's. */
static void place_loop(const struct site_code *code, const struct loop_nest *nest, uint32_t id, struct loop *loop) {
    const struct natural_loop *found = &nest->loops.items[id];
    struct place fallback = loop->place;
    for (uint32_t at = found->first; at <= found->last; at++) {
        const struct instruction *instruction = &code->instructions.items[at];
        if (nest->innermost.items[at] != id || !instruction->frame)
            continue;
        const struct code_frame *own = instruction->frame->own;
        if (own && own->place.line && (!fallback.line || own->place.line < fallback.line))
            fallback = own->place;
        bool controls = instruction->step.flow == FLOW_BRANCH &&
                        (instruction->destination == found->header || !loop_nest_holds(nest, id, at + 1) ||
                         !loop_nest_holds(nest, id, instruction->destination));
        if (!controls || !instruction->frame->place.line)
            continue;
        loop->is_hosts |= !own;
        if (own && own->place.line && (!loop->place.line || own->place.line < loop->place.line))
            loop->place = own->place;
    }
    if (loop->is_hosts)
        loop->place = (struct place){NULL, NONE, 0};
    else if (!loop->place.line)
        loop->place = fallback;
}

/* A cold part may lie anywhere, so the extent is that within the header's piece. */
static struct loop describe_loop(const struct site_code *code, const struct loop_nest *nest, uint32_t id) {
    const struct natural_loop *found = &nest->loops.items[id];
    const struct piece *piece = code->instructions.items[found->header].piece;
    struct loop loop = {.start = UINT64_MAX,
                        .place.file = NONE,
                        .header = found->header,
                        .parent = found->parent,
                        .depth = found->depth,
                        .vector_bits = found->vector_bits,
                        .is_scalable = found->is_scalable,
                        .knows_vectors = piece->isa->traits != NULL};
    for (uint32_t at = found->first; at <= found->last; at++) {
        const struct instruction *instruction = &code->instructions.items[at];
        if (!loop_nest_holds(nest, id, at))
            continue;
        loop.has_own_code |= instruction->own;
        if (instruction->piece == piece) {
            loop.start = LESSER(loop.start, instruction->address);
            loop.end = GREATER(loop.end, instruction->address + instruction->step.size);
        }
    }
    place_loop(code, nest, id, &loop);
    return loop;
}

void listing_add_loops(const struct listing *listing, const struct indexed_site *site, struct site_code *code,
                       struct result *result) {
    uint32_t count = (uint32_t)code->instructions.count;
    OWNED struct flow_node *nodes = memory_allocate(count, sizeof *nodes);
    for (uint32_t at = 0; at < count; at++)
        nodes[at] = node_of(code, at);
    SCOPED(loop_nest_free) struct loop_nest nest = loop_nest_find(nodes, count);
    ARRAY(struct loop) loops = {0};
    for (uint32_t id = 0; id < nest.loops.count; id++)
        ARRAY_PUSH(loops, describe_loop(code, &nest, id));
    ARRAY_EACH (index, site->visits) {
        const struct visit *visit = &listing->annotation.visits.items[*index];
        uint32_t at = site_find(code, address_lookup_value(&listing->profile->trace.addresses.items[visit->address]));
        uint32_t id = at < count ? nest.innermost.items[at] : NONE;
        if (id < loops.count)
            tally_add(&loops.items[id].outside_inner, visit);
        for (; id < loops.count; id = loops.items[id].parent)
            tally_add(&loops.items[id].tally, visit);
    }
    RESULT_TAKE(result, code->loops, loops);
    code->loop_of = result_own(result, memory_copy(nest.innermost.items, count * sizeof *code->loop_of));
}
