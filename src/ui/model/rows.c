/* Turns the keys and the trees of an analysis into rows, and finds a selection among them again. */
#include "core/query/neighbours.h"
#include "ui/model/state.h"

const struct analysis *model_variant(const struct model *model, struct variant *variant, uint32_t event,
                                     enum grouping grouping) {
    struct query query = model->analysis.query;
    query.filter.event = event;
    query.grouping = grouping;
    if (!variant->is_current)
        analysis_update(&variant->analysis, &query);
    variant->is_current = true;
    return &variant->analysis;
}

struct tree_model *model_tree(const struct model *model, struct cached_tree *cache, const struct analysis *other,
                              enum tree_shape shape, enum tree_order order, enum diff_measure measure) {
    if (!cache->is_current || cache->shape != shape || cache->order != order || cache->measure != measure) {
        cached_tree_free(cache);
        *cache = (struct cached_tree){.is_current = true, shape, order, measure};
        tree_model_init(&cache->model, other ? other : &model->analysis, model->after ? &model->diff : NULL, shape,
                        order, measure);
    }
    return &cache->model;
}

void cached_tree_free(struct cached_tree *cache) {
    tree_model_free(&cache->model);
    cache->is_current = false;
}

/* A source line nearly always lies in one function, or in the instantiations of one template. */
static uint32_t function_of_line(const struct analysis *analysis, uint32_t key) {
    const struct symbols *symbols = &analysis->profile->symbols;
    const struct call_tree *tree = &analysis->tree;
    uint32_t node = tree->totals.items[key].heaviest_node;
    if (node == NONE)
        return NONE;
    uint32_t address = analysis->costs.order.items[tree->nodes.items[node].entry].address;
    for (uint32_t frame = symbols_frame_of(symbols, address); frame != NONE;
         frame = symbols->frames.items[frame].caller)
        if (tree->keys.of_frame.items[frame] == key)
            return symbols->frames.items[frame].function;
    return NONE;
}

static struct place place_of(const struct profile *profile, uint32_t file, uint32_t line) {
    return (struct place){symbols_text(&profile->symbols, file), file, line};
}

static void name_function(const struct profile *profile, uint32_t id, struct row *row) {
    const struct function *function = &profile->symbols.functions.items[id];
    row->identity = row->function = id;
    row->place = place_of(profile, function->file, function->line);
    row->name = row->merged ? NULL : symbols_text(&profile->symbols, function->name);
    row->signature = symbols_text(&profile->symbols, function->signature);
}

struct row model_key_row(const struct analysis *analysis, const struct keys *keys, uint32_t key) {
    const struct module *module = keys_module(keys, analysis->profile, key);
    struct row row = {.label = keys_label(keys, key),
                      .module = module ? module->path : NULL,
                      .key = key,
                      .parent = NONE,
                      .is_group = keys->grouping != GROUP_BY_FUNCTION,
                      .built_in = key < BUILT_IN_FUNCTIONS,
                      .kernel = module && module->kind == MODULE_KERNEL,
                      .listed = true};
    if (row.is_group) {
        row.identity = keys_identity(keys, key);
        row.function = keys->grouping == GROUP_BY_LINE ? function_of_line(analysis, key) : NONE;
        row.place = place_of(analysis->profile, keys->groups.items[key].file, keys->groups.items[key].line);
    } else {
        row.merged = labels_is_merged(&keys->labels, key);
        name_function(analysis->profile, key, &row);
    }
    return row;
}

void answer_function(struct model *model, const struct request *request, struct result *result) {
    const struct module *module = profile_function_module(&model->profile, request->function);
    struct row row = {.module = module ? module->path : NULL, .built_in = request->function < BUILT_IN_FUNCTIONS};
    name_function(&model->profile, request->function, &row);
    result->rows.items = RESULT_COPY(result, row);
    result->rows.count = 1;
}

struct row model_tree_row(const struct tree_model *tree, uint32_t row, struct result *result) {
    uint32_t branch;
    const struct lazy_tree *lazy = tree_model_side(tree, row, &branch);
    struct tree_row at = tree_model_row(tree, row);
    struct row made = row == ROOT_ROW ? (struct row){.label = "all", .key = NONE, .function = NONE}
                                      : model_key_row(lazy->analysis, tree_model_keys(tree, row), at.key);
    made.self = at.self;
    made.total = at.total;
    made.frames = at.frames;
    made.listed = at.listed;
    made.has_children = at.has_children;
    made.is_caller = row != ROOT_ROW && lazy->shape == SHAPE_CALLERS && !at.listed;
    made.by_self = lazy->order == ORDER_BY_SELF && (at.listed || (made.is_caller && !cost_is_zero(at.self)));
    if (tree->compares) {
        const struct diff_row *both = &tree->diff.rows.items[row];
        struct row_change change = {
            {both->self[DIFF_BEFORE], both->self[DIFF_AFTER]},
            {both->total[DIFF_BEFORE], both->total[DIFF_AFTER]},
            both->self_change,
            both->total_change,
            {diff_tree_frames(&tree->diff, row, DIFF_BEFORE), diff_tree_frames(&tree->diff, row, DIFF_AFTER)}};
        made.change = RESULT_COPY(result, change);
        made.by_self = diff_tree_by_self(&tree->diff, both);
    }
    return made;
}

const struct call *model_call(const struct tree_model *tree, uint32_t row, struct result *result) {
    uint32_t branch;
    const struct lazy_tree *lazy = tree_model_side(tree, row, &branch);
    struct call_site site = lazy_tree_call_site(lazy, branch);
    if (site.address == NONE)
        return NULL;
    const struct profile *profile = lazy->analysis->profile;
    const struct frame *frame = &profile->symbols.frames.items[site.frame];
    const struct address *address = &profile->trace.addresses.items[site.address];
    const struct module *module = &profile->trace.modules.items[address->module];
    /* Formats without addresses, and diffs, number theirs as they like. */
    bool real =
        !tree->compares && (profile->trace.load_biases.count || trace_metadata(&profile->trace, METADATA_CALL_GRAPH));
    struct call call = {place_of(profile, frame->file, frame->line), real ? module->path : NULL, address->value,
                        address->exact, module->file_offsets};
    return RESULT_COPY(result, call);
}

static struct row neighbour_row(const struct analysis *analysis, struct neighbour neighbour, bool is_callee) {
    const struct key_total *total = &analysis->tree.totals.items[neighbour.key];
    struct row row = model_key_row(analysis, &analysis->tree.keys, neighbour.key);
    row.self = total->self;
    row.total = total->total;
    row.frames = is_callee ? neighbour.frames : total->frames;
    row.calls = neighbour.cost;
    return row;
}

void answer_neighbours(struct model *model, const struct request *request, struct result *result) {
    const struct analysis *analysis = &model->analysis;
    SCOPED(cached_tree_free) struct cached_tree cache = {0};
    struct tree_model *list = model_tree(model, &cache, NULL, SHAPE_CALLEES, ORDER_BY_SELF, request->measure);
    struct tree_row root = tree_model_row(list, ROOT_ROW);
    if (!root.child_count)
        return;
    uint32_t nearest = tree_model_follow(list, &request->centre);
    struct tree_row centre = tree_model_row(list, nearest == ROOT_ROW ? root.first_child : nearest);
    SCOPED(neighbours_free) struct neighbours found = neighbours_find(&analysis->tree, centre.key);
    ARRAY(struct row) rows = {0};
    for (size_t at = found.callers.count; at--;)
        ARRAY_PUSH(rows, neighbour_row(analysis, found.callers.items[at], false));
    result->cursor = ARRAY_PUSH(rows, neighbour_row(analysis, (struct neighbour){centre.key, centre.total}, false));
    ARRAY_EACH (callee, found.callees)
        ARRAY_PUSH(rows, neighbour_row(analysis, *callee, true));
    RESULT_TAKE(result, result->rows, rows);
}

uint8_t *model_scope(const struct selection *selection, const struct analysis *analysis,
                     const struct call_tree **tree) {
    *tree = &analysis->tree;
    if (!selection->path.count)
        return NULL;
    SCOPED(lazy_tree_free) struct lazy_tree lazy;
    lazy_tree_init(&lazy, analysis, selection->shape, selection->order);
    uint32_t branch = ROOT_ROW;
    ARRAY_EACH (key, selection->path) {
        branch = lazy_tree_child(&lazy, branch, *key);
        if (branch == NONE)
            return NULL;
    }
    *tree = lazy_tree_call_tree(&lazy, branch);
    return lazy_tree_scope(&lazy, branch);
}

/* `row` itself if it has no such child. */
static uint32_t step_to_key(struct tree_model *model, uint32_t row, uint32_t key) {
    struct tree_row above = tree_model_open(model, row);
    for (uint32_t child = above.first_child; child < above.first_child + above.child_count; child++)
        if (tree_model_row(model, child).key == key)
            return child;
    return row;
}

static uint32_t find_group(const struct selection *selection, struct tree_model *model, enum tree_shape shape) {
    if (shape != SHAPE_TOP_DOWN)
        return step_to_key(model, ROOT_ROW, selection->group);
    SCOPED(index_array_free)
    index_array keys = selection->shape == shape && selection->path.count
                           ? index_array_copy(&selection->path)
                           : tree_model_keys_down_to(model, selection->group);
    uint32_t row = ROOT_ROW;
    ARRAY_EACH (key, keys)
        row = step_to_key(model, row, *key);
    return row;
}

uint32_t model_find(const struct selection *selection, struct tree_model *model, enum tree_shape shape) {
    if (selection->is_group)
        return find_group(selection, model, shape);
    tree_path path = {0};
    if (shape == SHAPE_TOP_DOWN && selection->shape == shape)
        ARRAY_EACH (key, selection->path)
            ARRAY_PUSH(path, *key);
    if (!path.count)
        tree_model_path_to_function(model, selection->function, &path);
    uint32_t row = tree_model_follow(model, &path);
    ARRAY_FREE(path);
    return row;
}
