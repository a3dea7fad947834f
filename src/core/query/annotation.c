#include "core/query/annotation.h"

#include "core/query/lazy_tree.h"

/* One frame of the current address's inline chain. */
struct link {
    uint32_t frame;
    uint32_t node; /* NONE if the query hides the frame */
};

/* The state that a stack passes down to its descendants. */
struct walk_state {
    uint64_t calling; /* bit n: its last frame is in step n's code, on the line that calls step n + 1 */
    /* The last frame in the subject's code that the query shows: samples charged to `node` are `line`'s own. */
    uint32_t node, line;
    bool in_subject; /* that frame is the subject's, not an inlined callee's */
    /* If it ends in the subject's code, at which address and on which line. Else `address` is NONE. */
    uint32_t address, last_line;
    bool passed_subject;
};

struct callee_sums {
    callee_array *callees;
    struct map table;
};

struct walker {
    struct annotation *annotation;
    const struct annotation_request *request;
    const struct analysis *analysis;
    const struct symbols *symbols;
    const struct call_tree *tree;
    bool first_step_shows;    /* it has a row, so only the frames that the row stands for count */
    struct cost *before;      /* by position: the cost that counts at all earlier positions */
    ARRAY(struct link) chain; /* outermost first */
    bool *nested;             /* by function: it is written inside the subject, as a lambda is */
    struct callee_sums of_lines, of_addresses;
    struct tally whole;
};

void tally_add(struct tally *tally, const struct visit *visit) {
    cost_add(&tally->self, visit->self);
    if (visit->position < tally->end)
        return;
    tally->end = visit->end;
    cost_add(&tally->total, visit->total);
    cost_add(&tally->below, visit->total);
    cost_subtract(&tally->below, visit->self);
}

/* All code that lacks a file or a line is on one line. */
static uint64_t line_key(uint32_t file, uint32_t line) {
    return file == NONE || !line ? key_pair(NONE, 0) : key_pair(file, line);
}

index_array annotation_step_functions(const struct analysis *analysis, const struct annotation_step *step) {
    const struct labels *labels = &analysis->tree.keys.labels;
    index_array functions = {0};
    if (!step->merged)
        ARRAY_PUSH(functions, step->function);
    for (uint32_t function = 0; step->merged && function < labels->functions.count; function++)
        if (labels_row_function(labels, function) == labels_row_function(labels, step->function))
            ARRAY_PUSH(functions, function);
    return functions;
}

static void mark_functions(struct annotation *annotation, const struct annotation_request *request) {
    ARRAY_RESIZE(annotation->steps_of_function, annotation->analysis->profile->symbols.functions.count, 0);
    for (size_t at = 0; at < request->step_count; at++) {
        SCOPED(index_array_free)
        index_array functions = annotation_step_functions(annotation->analysis, &request->steps[at]);
        annotation->subject_bit = (uint64_t)1 << at;
        ARRAY_EACH (function, functions)
            annotation->steps_of_function.items[*function] |= annotation->subject_bit;
    }
}

bool annotation_may_nest(const struct symbols *symbols, uint32_t function) {
    const char *name = symbols_function_name(symbols, function);
    return strstr(name, "operator()") || strstr(name, "{closure#") || strstr(name, "{closure}");
}

static bool *find_nested(const struct annotation *annotation, uint32_t subject) {
    const struct symbols *symbols = &annotation->analysis->profile->symbols;
    const struct function *outer = &symbols->functions.items[subject];
    uint32_t last_line = 0;
    ARRAY_EACH (frame, symbols->frames)
        if (frame->file == outer->file && annotation_is_subject(annotation, frame->function))
            last_line = GREATER(last_line, frame->line);
    bool *nested = memory_zeroed(symbols->functions.count, sizeof *nested);
    for (size_t id = 0; outer->line && id < symbols->functions.count; id++) {
        const struct function *function = &symbols->functions.items[id];
        nested[id] = function->file == outer->file && function->line >= outer->line &&
                     !annotation_is_subject(annotation, (uint32_t)id) && function->line <= last_line &&
                     annotation_may_nest(symbols, (uint32_t)id);
    }
    return nested;
}

static struct cost *sum_counted(const struct walker *walker) {
    const struct stack_costs *costs = &walker->analysis->costs;
    const uint8_t *scope = walker->request->scope;
    struct cost *before = memory_zeroed(costs->order.count + 1, sizeof *before);
    for (size_t position = 0; position < costs->order.count; position++) {
        uint32_t node = walker->tree->of_stack.items[position].charged;
        before[position + 1] = before[position];
        if (node != NONE && (!scope || scope[node] & SCOPE_COUNTED))
            cost_add(&before[position + 1], stack_costs_self(costs, position));
    }
    return before;
}

static struct visit visit_at(const struct walker *walker, uint32_t position) {
    const struct ordered_stack *stack = &walker->analysis->costs.order.items[position];
    struct visit visit = {stack->address, position, stack->end, walker->before[position + 1],
                          walker->before[stack->end]};
    cost_subtract(&visit.self, walker->before[position]);
    cost_subtract(&visit.total, walker->before[position]);
    return visit;
}

static const struct frame *frame_of_link(const struct walker *walker, size_t link) {
    return &walker->symbols->frames.items[walker->chain.items[link].frame];
}

static bool meets_any_step(const struct walker *walker, uint32_t address) {
    const struct frame *frames = walker->symbols->frames.items;
    for (uint32_t frame = symbols_frame_of(walker->symbols, address); frame != NONE; frame = frames[frame].caller)
        if (walker->annotation->steps_of_function.items[frames[frame].function])
            return true;
    return false;
}

/* The tree records only the innermost node of an address, so frames and nodes are paired by walking up both. */
static void read_chain(struct walker *walker, const struct visit *visit) {
    const struct frame *frames = walker->symbols->frames.items;
    uint32_t innermost = symbols_frame_of(walker->symbols, visit->address);
    size_t length = 0;
    for (uint32_t frame = innermost; frame != NONE; frame = frames[frame].caller)
        length++;
    ARRAY_RESIZE(walker->chain, length, 0);
    uint32_t node = walker->tree->of_stack.items[visit->position].reached;
    for (uint32_t frame = innermost; frame != NONE; frame = frames[frame].caller) {
        const struct call_node *at = &walker->tree->nodes.items[node];
        bool shows = at->key == walker->tree->keys.of_frame.items[frame] &&
                     at->frames & (frames[frame].caller == NONE ? FRAME_PHYSICAL : FRAME_INLINED);
        walker->chain.items[--length] = (struct link){frame, shows ? node : NONE};
        if (shows)
            node = at->parent;
    }
}

static bool begins_path(const struct walker *walker, uint32_t node) {
    if (walker->request->scope)
        return node != NONE && walker->request->scope[node] & SCOPE_HERE;
    return node != NONE || !walker->first_step_shows;
}

/* Follows the request's steps along the chain. Returns the link at which the subject's code begins, or NONE. */
static uint32_t follow_steps(struct walker *walker, struct walk_state *state) {
    const struct annotation_request *request = walker->request;
    struct annotation *annotation = walker->annotation;
    uint32_t subject = NONE;
    uint64_t within = 0;
    for (uint32_t link = 0; link < walker->chain.count; link++) {
        const struct frame *frame = frame_of_link(walker, link);
        uint64_t entered = (state->calling << 1 | begins_path(walker, walker->chain.items[link].node)) &
                           annotation->steps_of_function.items[frame->function];
        if (entered & annotation->subject_bit) {
            subject = LESSER(subject, link);
            map_put(&annotation->copies, key_pair(frame->function, frame->caller), 0);
        }
        within |= entered;
        state->calling = 0;
        for (size_t next = 1; next < request->step_count; next++)
            if (line_key(request->steps[next].file, request->steps[next].line) == line_key(frame->file, frame->line))
                state->calling |= within & (uint64_t)1 << (next - 1);
    }
    return subject;
}

static uint32_t line_of_frame(struct annotation *annotation, const struct frame *frame) {
    uint64_t key = line_key(frame->file, frame->line);
    uint32_t line = map_get(&annotation->line_table, key);
    if (line == NONE) {
        line = ARRAY_PUSH(annotation->lines, {(uint32_t)(key >> 32), (uint32_t)key, frame->function});
        map_put(&annotation->line_table, key, line);
    }
    annotation->lines.items[line].shared |= annotation->lines.items[line].function != frame->function;
    return line;
}

static void add_callee(const struct walker *walker, struct callee_sums *sums, uint32_t from, const struct frame *frame,
                       const struct visit *visit) {
    uint32_t function = labels_row_function(&walker->analysis->tree.keys.labels, frame->function);
    uint32_t at = map_get(&sums->table, key_pair(from, function));
    if (at == NONE) {
        at = ARRAY_PUSH(*sums->callees, {from, function, true});
        map_put(&sums->table, key_pair(from, function), at);
    }
    sums->callees->items[at].inlined &= frame->caller != NONE;
    tally_add(&sums->callees->items[at].tally, visit);
}

static void add_call(struct walker *walker, const struct walk_state *caller, const struct visit *visit) {
    uint32_t physical = symbols_physical_frame(walker->symbols, symbols_frame_of(walker->symbols, visit->address));
    add_callee(walker, &walker->of_lines, caller->last_line, &walker->symbols->frames.items[physical], visit);
    add_callee(walker, &walker->of_addresses, caller->address, &walker->symbols->frames.items[physical], visit);
}

/* A lambda that the subject hands to std::sort runs in other code, but its lines show among the subject's. */
static void add_nested_lines(struct walker *walker, const struct visit *visit) {
    const struct frame *frames = walker->symbols->frames.items;
    for (uint32_t frame = symbols_frame_of(walker->symbols, visit->address); frame != NONE;
         frame = frames[frame].caller) {
        if (!walker->nested[frames[frame].function] || !frames[frame].line)
            continue;
        uint32_t line = line_of_frame(walker->annotation, &frames[frame]);
        tally_add(&walker->annotation->lines.items[line].inclusive, visit);
    }
}

static void add_visit(struct walker *walker, const struct visit *visit, uint32_t subject, struct walk_state *state) {
    struct annotation *annotation = walker->annotation;
    ARRAY_PUSH(annotation->visits, *visit);
    tally_add(&walker->whole, visit);
    /* Inside a function that the query hides, cost stays where it was sampled. */
    bool hidden = walker->chain.items[subject].node == NONE || walker->tree->keys.grouping != GROUP_BY_FUNCTION;
    uint32_t line = NONE;
    for (uint32_t link = subject; link < walker->chain.count; link++) {
        const struct frame *frame = frame_of_link(walker, link);
        if (line != NONE)
            add_callee(walker, &walker->of_lines, line, frame, visit);
        line = line_of_frame(annotation, frame);
        tally_add(&annotation->lines.items[line].inclusive, visit);
        uint32_t node = hidden ? NONE : walker->chain.items[link].node;
        if (!hidden && node == NONE)
            continue;
        /* A recursive copy that is inlined here is another row of a tree. */
        bool on_path = link == subject || walker->request->step_count > 1 || begins_path(walker, node);
        *state = (struct walk_state){state->calling, node, line,
                                     on_path && annotation_is_subject(annotation, frame->function)};
    }
    state->address = visit->address;
    state->last_line = line;
    state->passed_subject = true;
}

static void walk_stacks(struct walker *walker) {
    struct annotation *annotation = walker->annotation;
    const struct stack_costs *costs = &walker->analysis->costs;
    ARRAY(struct walk_state) states = {0}; /* by depth */
    ARRAY_PUSH(states, {.node = NONE, .address = NONE});
    for (uint32_t position = 0; position < costs->order.count; position++) {
        struct visit visit = visit_at(walker, position);
        if (cost_is_zero(visit.total)) {
            position = visit.end - 1;
            continue;
        }
        states.count = (size_t)costs->order.items[position].depth + 1;
        struct walk_state state = ARRAY_LAST(states);
        if (state.address != NONE)
            add_call(walker, &state, &visit);
        state.address = NONE;
        if (state.passed_subject)
            add_nested_lines(walker, &visit);
        uint32_t subject = NONE;
        if (meets_any_step(walker, visit.address)) {
            read_chain(walker, &visit);
            subject = follow_steps(walker, &state);
        } else {
            state.calling = 0;
        }
        if (subject != NONE)
            add_visit(walker, &visit, subject, &state);
        if (state.node == NONE ? subject != NONE : state.node == walker->tree->of_stack.items[position].charged) {
            cost_add(&annotation->lines.items[state.line].self, visit.self);
            if (state.in_subject)
                cost_add(&annotation->self, visit.self);
        }
        ARRAY_PUSH(states, state);
    }
    ARRAY_FREE(states);
}

static int compare_callees(const void *first, const void *second) {
    const struct callee *a = first;
    const struct callee *b = second;
    if (a->from != b->from)
        return COMPARE(a->from, b->from);
    int order = COMPARE(b->tally.total.weight, a->tally.total.weight);
    return order ? order : COMPARE(a->function, b->function);
}

void annotation_init(struct annotation *annotation, const struct analysis *analysis,
                     const struct annotation_request *request) {
    *annotation = (struct annotation){.analysis = analysis, .narrowed = request->scope || request->step_count > 1};
    mark_functions(annotation, request);
    const struct call_tree *tree = &analysis->tree;
    if (request->tree)
        tree = request->tree;
    else if (analysis->instances.nodes.count && !request->steps[0].merged)
        tree = &analysis->instances;
    uint32_t key = labels_row_function(&tree->keys.labels, request->steps[0].function);
    struct walker walker = {
        .annotation = annotation,
        .request = request,
        .analysis = analysis,
        .symbols = &analysis->profile->symbols,
        .tree = tree,
        .first_step_shows = tree->keys.grouping == GROUP_BY_FUNCTION && tree->totals.items[key].first_node != NONE,
        .of_lines = {&annotation->line_callees},
        .of_addresses = {&annotation->address_callees},
    };
    OWNED struct cost *before = walker.before = sum_counted(&walker);
    OWNED bool *nested = walker.nested = find_nested(annotation, request->steps[request->step_count - 1].function);
    walk_stacks(&walker);
    annotation->total = walker.whole.total;
    ARRAY_SORT(annotation->line_callees, compare_callees);
    ARRAY_SORT(annotation->address_callees, compare_callees);
    ARRAY_FREE(walker.chain);
    map_free(&walker.of_lines.table);
    map_free(&walker.of_addresses.table);
}

void annotation_free(struct annotation *annotation) {
    ARRAY_FREE(annotation->visits);
    ARRAY_FREE(annotation->lines);
    ARRAY_FREE(annotation->line_callees);
    ARRAY_FREE(annotation->address_callees);
    ARRAY_FREE(annotation->steps_of_function);
    map_free(&annotation->line_table);
    map_free(&annotation->copies);
}

uint32_t annotation_own_frame(const struct annotation *annotation, uint32_t frame) {
    const struct frame *frames = annotation->analysis->profile->symbols.frames.items;
    for (; frame != NONE; frame = frames[frame].caller) {
        uint64_t copy = key_pair(frames[frame].function, frames[frame].caller);
        if (annotation_is_subject(annotation, frames[frame].function) &&
            (!annotation->narrowed || map_get(&annotation->copies, copy) != NONE))
            break;
    }
    return frame;
}

uint32_t annotation_find_line(const struct annotation *annotation, uint32_t file, uint32_t line) {
    return map_get(&annotation->line_table, line_key(file, line));
}

const struct callee *callees_from(const callee_array *callees, uint32_t from) {
    size_t low = 0;
    for (size_t high = callees->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (callees->items[middle].from < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low < callees->count && callees->items[low].from == from ? &callees->items[low] : NULL;
}
