#include "core/query/flame.h"
#include "core/query/neighbours.h"
#include "core/query/timeline.h"
#include "support/sketch.h"
#include "support/support.h"

#include <math.h>

static struct query random_query(const struct profile *profile, uint64_t *seed) {
    struct query query = {.no_inlines = random_below(seed, 2), .templates = random_below(seed, 3)};
    query.grouping = random_below(seed, 4) ? GROUP_BY_FUNCTION : GROUP_BY_LINE;
    if (random_below(seed, 2))
        ARRAY_PUSH(query.filter.tids, 1 + random_below(seed, 3));
    if (random_below(seed, 2)) {
        query.filter.from = (uint64_t)random_below(seed, 100) * 1000000;
        query.filter.until = query.filter.from + (uint64_t)(1 + random_below(seed, 200)) * 1000000;
    }
    for (uint32_t count = random_below(seed, 4); count--;) {
        uint32_t function = random_below(seed, profile->symbols.functions.count);
        cr_assert(query_add_transform(&query, random_below(seed, TRANSFORM_COLLAPSE + 1), SELECT_FUNCTION, function,
                                      NULL, &(struct error){0}));
    }
    return query;
}

/* With a cell for each unit of weight, a flame graph's widths are costs. */
static void check_flame(const struct analysis *analysis, enum tree_shape shape, enum tree_order order) {
    const struct call_tree *tree = &analysis->tree;
    SCOPED(tree_model_free) struct tree_model model;
    tree_model_init(&model, analysis, NULL, shape, order, DIFF_ABSOLUTE);
    flame_boxes boxes = {0};
    flame_lay_out(&model, ROOT_ROW, analysis_total(analysis).weight, NONE, &boxes);
    OWNED uint64_t *widths = memory_zeroed(tree->keys.count, sizeof *widths);
    uint64_t first_level = 0;
    ARRAY_EACH (box, boxes) {
        if (!box->depth)
            continue;
        const struct flame_box *parent = &boxes.items[box->parent];
        cr_assert(box->x >= parent->x && box->x + box->width <= parent->x + parent->width);
        cr_assert_eq(box->width, tree_model_weight(&model, box->row));
        uint32_t key = tree_model_row(&model, box->row).key;
        bool counts = shape == SHAPE_TOP_DOWN || box->depth == 1;
        for (; counts && parent->depth; parent = &boxes.items[parent->parent])
            counts = tree_model_row(&model, parent->row).key != key;
        widths[key] += counts ? box->width : 0;
        first_level += box->depth == 1 ? box->width : 0;
    }
    cr_assert_eq(first_level, analysis_total(analysis).weight);
    for (uint32_t key = 0; key < tree->keys.count; key++)
        cr_assert_eq(widths[key],
                     (shape == SHAPE_TOP_DOWN ? tree->totals.items[key].total : tree->totals.items[key].self).weight);
    ARRAY_FREE(boxes);
}

static uint64_t weight_of_call(const struct analysis *analysis, uint32_t caller, uint32_t callee) {
    const struct call_node *nodes = analysis->tree.nodes.items;
    uint64_t weight = 0;
    SCOPED(sample_walk_free) struct sample_walk walk = sample_walk_start(analysis);
    while (sample_walk_next(&walk)) {
        bool holds = false;
        for (uint32_t node = walk.node; node != CALL_TREE_ROOT; node = nodes[node].parent)
            holds |= nodes[node].key == callee && nodes[nodes[node].parent].key == caller;
        weight += holds ? walk.cost.weight : 0;
    }
    return weight;
}

static void check_list(const struct analysis *analysis) {
    SCOPED(tree_model_free) struct tree_model list;
    tree_model_init(&list, analysis, NULL, SHAPE_CALLEES, ORDER_BY_SELF, DIFF_ABSOLUTE);
    struct branch root = tree_model_row(&list, ROOT_ROW);
    uint64_t selves = 0;
    for (uint32_t row = root.first_child; row < root.first_child + root.child_count; row++) {
        struct branch at = tree_model_row(&list, row);
        selves += at.self.weight;
        OWNED bool *only = memory_zeroed(analysis->tree.keys.count, sizeof *only);
        only[at.key] = true;
        cr_assert_eq(flame_matched_cost(&analysis->tree, only).weight, at.total.weight);
        SCOPED(neighbours_free)
        struct neighbours found = neighbours_find((const struct call_tree *[]){NULL, &analysis->tree}, at.key, 0);
        ARRAY_EACH (caller, found.callers)
            cr_assert_eq(caller->costs[DIFF_AFTER].weight, weight_of_call(analysis, caller->key, at.key));
        ARRAY_EACH (callee, found.callees)
            cr_assert_eq(callee->costs[DIFF_AFTER].weight, weight_of_call(analysis, at.key, callee->key));
    }
    cr_assert_eq(selves, analysis_total(analysis).weight);
}

static void check_timeline(const struct timeline *timeline, const struct analysis *analysis) {
    OWNED struct cost *costs = timeline_lane_costs(timeline, &analysis->query.filter, NULL);
    OWNED bool *chosen = timeline_chosen_lanes(timeline, &analysis->query.filter);
    uint64_t sum = 0;
    for (uint32_t lane = 0; lane < timeline->lanes.count; lane++) {
        sum += chosen[lane] ? costs[lane].weight : 0;
        double drawn = 0;
        ARRAY_EACH (bin, timeline->lanes.items[lane].bins)
            drawn += *bin;
        cr_assert(fabs(drawn - (double)timeline->lanes.items[lane].cost.weight) < 0.01);
    }
    cr_assert_eq(sum, analysis_total(analysis).weight);
}

Test(view_queries, all_views_agree_under_any_query_as_the_profile_grows) {
    for (uint64_t round = 1; round <= 40; round++) {
        uint64_t seed = round;
        SCOPED(profile_free) struct profile profile;
        profile_init(&profile);
        SCOPED(analysis_free) struct analysis analysis;
        analysis_init(&analysis, &profile);
        SCOPED(timeline_free) struct timeline timeline;
        timeline_init(&timeline, &profile);
        sketch_random(&profile, round, 60);
        for (int step = 0; step < 3; step++) {
            SCOPED(query_free) struct query query = random_query(&profile, &seed);
            timeline_update(&timeline, &query, NULL, (struct progress){0});
            sketch_random(&profile, seed, 50);
            analysis_update(&analysis, &query);
            timeline_update(&timeline, &query, &analysis, (struct progress){0});
            check_list(&analysis);
            check_flame(&analysis, SHAPE_TOP_DOWN, ORDER_BY_CHILDREN);
            check_flame(&analysis, SHAPE_CALLERS, ORDER_BY_SELF);
            check_timeline(&timeline, &analysis);
        }
    }
}
