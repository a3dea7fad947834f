/* Moves the flame graph's cursor and zoom, and lays out the boxes around them. */
#include "core/query/flame.h"
#include "core/base/text.h"
#include "core/names/pattern.h"
#include "ui/model/state.h"

enum {
    LEGIBLE_CELLS = 3,    /* a box that is sought out gets zoomed to at least this */
    NARROWEST_CELLS = 80, /* that a screen is taken to have, in deciding whether a box would show at all */
};

struct graph {
    const struct flame_request *asked;
    struct result *result;
    struct tree_model *tree;
    uint32_t cursor, zoom; /* rows of the tree */
};

static uint64_t weight_of(const struct graph *graph, uint32_t row) {
    return tree_model_weight(graph->tree, row);
}

static uint32_t parent_of(const struct graph *graph, uint32_t row) {
    return tree_model_row(graph->tree, row).parent;
}

static void set_cursor(struct graph *graph, uint32_t row) {
    graph->cursor = row;
    tree_model_path_of(graph->tree, row, &graph->result->flame.cursor);
}

/* Goes to a row, and zooms only as far as it takes to see it. */
static void seek_out(struct graph *graph, uint32_t row) {
    if (!weight_of(graph, row))
        return;
    double widest = (double)weight_of(graph, row) * graph->asked->width / LEGIBLE_CELLS;
    uint32_t zoom = row;
    while (zoom != ROOT_ROW && zoom != graph->zoom && (double)weight_of(graph, parent_of(graph, zoom)) <= widest)
        zoom = parent_of(graph, zoom);
    graph->zoom = zoom;
    tree_model_path_of(graph->tree, zoom, &graph->result->flame.zoom);
    set_cursor(graph, row);
}

/* The graph stays unzoomed, unless the selection's box would be too narrow to show. */
static void go_to_selection(struct graph *graph) {
    uint32_t row = model_find(graph->asked->selection, graph->tree);
    uint64_t cell = weight_of(graph, ROOT_ROW) / GREATER(graph->asked->width, NARROWEST_CELLS);
    if (graph->zoom == ROOT_ROW && weight_of(graph, row) > cell)
        set_cursor(graph, row);
    else
        seek_out(graph, row);
}

static void go_to_hottest(struct graph *graph) {
    uint32_t row = graph->cursor;
    for (struct branch at; (at = tree_model_open(graph->tree, row)).child_count && weight_of(graph, at.first_child);)
        row = at.first_child;
    set_cursor(graph, row);
}

/* By key. The caller frees it. */
static bool *find_matches(const struct call_tree *tree, const char *text) {
    SCOPED(search_clear) struct search search = {0};
    search_set(&search, text);
    bool *matches = memory_zeroed(tree->totals.count, sizeof *matches);
    for (uint32_t key = 0; key < tree->totals.count; key++)
        matches[key] =
            tree->totals.items[key].first_node != NONE && search_matches(&search, keys_label(&tree->keys, key));
    return matches;
}

static int compare_by_cost(const void *first, const void *second, void *context) {
    const struct key_total *totals = context;
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    return totals[a].total.weight != totals[b].total.weight ? COMPARE(totals[b].total.weight, totals[a].total.weight)
                                                            : COMPARE(a, b);
}

static void go_to_match(struct graph *graph, const struct call_tree *tree) {
    enum flame_action action = graph->asked->action;
    OWNED bool *matches = find_matches(tree, graph->asked->search);
    SCOPED(index_array_free) index_array keys = {0};
    for (uint32_t key = 0; key < tree->totals.count; key++)
        if (matches[key] && !(graph->asked->inverted && cost_is_zero(tree->totals.items[key].self)))
            ARRAY_PUSH(keys, key);
    if (!keys.count)
        return;
    qsort_r(keys.items, keys.count, sizeof *keys.items, compare_by_cost, tree->totals.items);
    size_t next = 0;
    for (size_t at = 0; action != FLAME_FIRST_MATCH && at < keys.count; at++)
        if (keys.items[at] == tree_model_row(graph->tree, graph->cursor).key)
            next = (at + (action == FLAME_NEXT_MATCH ? 1 : keys.count - 1)) % keys.count;
    seek_out(graph, tree_model_find(graph->tree, keys.items[next], NULL));
}

static struct cost matched_cost(struct model *model, const char *search) {
    if (!text_equal(model->matched_search, search)) {
        OWNED bool *matches = find_matches(&model_analysis(model)->tree, search);
        model->matched = flame_matched_cost(&model_analysis(model)->tree, matches);
        free(model->matched_search);
        model->matched_search = text_copy(search);
    }
    return model->matched;
}

static uint32_t depth_of(const struct graph *graph, uint32_t row) {
    uint32_t depth = 0;
    for (; row != ROOT_ROW; row = parent_of(graph, row))
        depth++;
    return depth;
}

/* The cursor's box or, if it is too narrow to have one, that of its nearest ancestor. Boxes are ordered by depth. */
static uint32_t cursor_box(const struct graph *graph, const flame_boxes *boxes) {
    uint32_t row = graph->cursor;
    uint32_t depth = depth_of(graph, row);
    for (size_t at = boxes->count; at--;) {
        for (; depth > boxes->items[at].depth; depth--)
            row = parent_of(graph, row);
        if (boxes->items[at].row == row)
            return (uint32_t)at;
    }
    return 0;
}

static void lay_out(const struct graph *graph) {
    struct result *result = graph->result;
    flame_boxes boxes = {0};
    flame_lay_out(graph->tree, graph->zoom, graph->asked->width,
                  depth_of(graph, graph->cursor) + graph->asked->height + 1, &boxes);
    result->cursor = cursor_box(graph, &boxes);
    result->flame.zoom_box = depth_of(graph, graph->zoom);
    result->flame.is_empty = !tree_model_row(graph->tree, ROOT_ROW).child_count;
    ARRAY(struct row) rows = {0};
    ARRAY_RESERVE(rows, boxes.count);
    ARRAY_EACH (box, boxes) {
        struct row row = row_of_tree(graph->tree, box->row, result);
        row.parent = box->parent;
        row.depth = box->depth;
        struct call call;
        if (rows.count == result->cursor && row_find_call(graph->tree, box->row, &call))
            row.call = RESULT_COPY(result, call);
        row.box.weight = weight_of(graph, box->row);
        row.box.x = box->x;
        row.box.width = box->width;
        ARRAY_PUSH(rows, row);
    }
    RESULT_TAKE(result, result->rows, rows);
    ARRAY_FREE(boxes);
}

void answer_flame(struct model *model, const struct request *request, struct result *result) {
    const struct flame_request *asked = &request->flame;
    result->shape = asked->inverted ? SHAPE_CALLERS : SHAPE_TOP_DOWN;
    result->order = asked->inverted ? ORDER_BY_SELF : ORDER_BY_CHILDREN;
    struct tree_model *tree = model_tree(model, &model->flame, NULL, result->shape, result->order, request->measure);
    struct graph graph = {asked, result, tree, tree_model_follow(tree, &asked->cursor),
                          tree_model_follow(tree, &asked->zoom)};
    if (!weight_of(&graph, graph.zoom))
        graph.zoom = ROOT_ROW;
    /* Unless an action moves them, the paths stay as asked, so that undoing a filter brings their rows back. */
    ARRAY_EACH (identity, asked->cursor)
        ARRAY_PUSH(result->flame.cursor, *identity);
    ARRAY_EACH (identity, asked->zoom)
        ARRAY_PUSH(result->flame.zoom, *identity);
    if (asked->action == FLAME_HOTTEST)
        go_to_hottest(&graph);
    else if (asked->action == FLAME_SELECT)
        go_to_selection(&graph);
    else if (asked->action != FLAME_STAY)
        go_to_match(&graph, &model_analysis(model)->tree);
    result_own(result, result->flame.cursor.items);
    result_own(result, result->flame.zoom.items);
    if (asked->search)
        result->flame.matched = matched_cost(model, asked->search);
    lay_out(&graph);
}
