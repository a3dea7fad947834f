/* The trees and analyses that the model keeps, finding a selection in them, and the short answers that are rows. */
#include "core/query/neighbours.h"
#include "ui/model/state.h"

const struct analysis *model_variant(struct variant *variant, const struct query *query, struct progress progress) {
    const struct sample_filter *known = &variant->analysis.query.filter;
    if (!variant->is_current || known->event != query->filter.event || known->state != query->filter.state) {
        tree_model_free(&variant->tree);
        variant->analysis.progress = progress;
        variant->is_current = analysis_update(&variant->analysis, query);
    }
    return variant->is_current ? &variant->analysis : NULL;
}

const struct analysis *model_column(struct model *model, size_t column, bool by_state, struct progress progress) {
    struct query query = model->analysis.query;
    if (by_state)
        query.filter.state = cpu_state_of(known_states[column]);
    else
        query.filter.event = (uint32_t)((query.filter.event + 1 + column) % model->profile.trace.events.count);
    return model_variant(&model->variants[column], &query, progress);
}

struct tree_model *model_tree(const struct model *model, struct tree_model *cache, const struct analysis *other,
                              enum tree_shape shape, enum tree_order order, enum diff_measure measure) {
    bool is_built = cache->sides[DIFF_AFTER].branches.count != 0;
    if (!is_built || cache->shape != shape || cache->order != order || cache->measure != measure) {
        tree_model_free(cache);
        tree_model_init(cache, other ? other : &model->analysis, model->after ? &model->diff : NULL, shape, order,
                        measure);
    }
    return cache;
}

void answer_function(struct model *model, const struct request *request, struct result *result) {
    struct row row = row_of_function(&model->profile, request->function);
    result->rows.items = RESULT_COPY(result, row);
    result->rows.count = 1;
}

static struct row neighbour_row(const struct model *model, const struct request *request, struct neighbour neighbour,
                                struct result *result) {
    const struct analysis *analysis = model_analysis(model);
    const struct key_total *total = &analysis->tree.totals.items[neighbour.key];
    struct row row = row_of_key(analysis, &analysis->tree.keys, neighbour.key);
    row.self = total->self;
    row.total = total->total;
    row.frames = neighbour.frames;
    row.depth = neighbour.depth;
    for (enum diff_side side = DIFF_BEFORE; model->after && side < DIFF_SIDES; side++)
        row.is_absent[side] = cost_is_zero(model->diff.sides[side].tree.totals.items[neighbour.key].total);
    row.calls = neighbour.costs[DIFF_AFTER];
    row.change = model->after ? model_change(model, neighbour.costs, request->measure, result) : NULL;
    return row;
}

void answer_neighbours(struct model *model, const struct request *request, struct result *result) {
    const struct call_tree *trees[DIFF_SIDES] = {model->after ? &model->diff.sides[DIFF_BEFORE].tree : NULL,
                                                 &model_analysis(model)->tree};
    SCOPED(tree_model_free) struct tree_model cache = {0};
    struct tree_model *list = model_tree(model, &cache, NULL, SHAPE_CALLEES, ORDER_BY_SELF, request->measure);
    struct branch root = tree_model_row(list, ROOT_ROW);
    if (!root.child_count)
        return;
    uint32_t nearest = tree_model_follow(list, &request->neighbours.centre);
    struct branch branch = tree_model_row(list, nearest == ROOT_ROW ? root.first_child : nearest);
    struct neighbour centre = {branch.key, .frames = branch.frames};
    for (enum diff_side side = DIFF_BEFORE; side < DIFF_SIDES; side++)
        if (trees[side])
            centre.costs[side] = trees[side]->totals.items[centre.key].total;
    SCOPED(neighbours_free)
    struct neighbours found = neighbours_find(trees, centre.key, GREATER(request->neighbours.height, 1) - 1);
    ARRAY(struct row) rows = {0};
    for (size_t at = found.callers.count; at--;)
        ARRAY_PUSH(rows, neighbour_row(model, request, found.callers.items[at], result));
    result->cursor = ARRAY_PUSH(rows, neighbour_row(model, request, centre, result));
    ARRAY_EACH (callee, found.callees)
        ARRAY_PUSH(rows, neighbour_row(model, request, *callee, result));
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

uint32_t model_find(const struct selection *selection, struct tree_model *tree) {
    bool has_place = tree->shape == SHAPE_TOP_DOWN && selection->shape == tree->shape && selection->path.count;
    return tree_model_find(tree, selection->is_group ? selection->group : selection->function,
                           has_place ? &selection->path : NULL);
}
