/* Lists a tree's rows as they are unfolded. Folds are kept as hashes of paths, so they survive a change of query. */
#include "core/names/pattern.h"
#include "ui/model/state.h"

enum {
    UNFOLDED_ROWS = 20000,    /* that unfolding all adds at most */
    UNFOLDING_WORK = 2000000, /* as a lazy tree's step_count */
    CARRIED_FOLDS = 300,
    REVEALED_MATCHES = 40,
    DESCRIBED_MARGIN = 200, /* rows beyond a screenful on each side of the cursor */
};

struct folds {
    struct tree_model *tree;
    struct map open; /* by path hash */
    uint64_t seed;   /* the root's hash, which keeps the folds of different shapes apart */
};

/* The same tree for another event. */
struct event_column {
    struct tree_model *tree;
    struct map rows; /* by path hash */
};

/* Where a listed row came from. */
struct origin {
    uint32_t id; /* in the tree model */
    uint64_t path;
};

struct lister {
    struct model *model;
    struct result *result;
    struct folds folds;
    ARRAY(struct row) rows;
    ARRAY(struct origin) origins; /* by row */
    ARRAY(struct event_column) columns;
};

/* An open row whose children are being listed. */
struct level {
    uint32_t parent; /* in the result */
    uint32_t next;   /* in the tree model */
    uint64_t path;
    struct branch opened;
};

static uint64_t extend_path(uint64_t path, uint64_t identity) {
    return hash_bytes(&identity, sizeof identity, path);
}

static void set_open(struct folds *folds, uint32_t row, bool open) {
    tree_path path = {0};
    tree_model_path_of(folds->tree, row, &path);
    uint64_t hash = folds->seed;
    ARRAY_EACH (identity, path) {
        hash = extend_path(hash, *identity);
        if (open)
            map_put(&folds->open, hash, 1);
    }
    if (!open)
        map_remove(&folds->open, hash);
    ARRAY_FREE(path);
}

static void reveal(struct folds *folds, uint32_t row) {
    if (row != ROOT_ROW)
        set_open(folds, tree_model_row(folds->tree, row).parent, true);
}

static void unfold(struct folds *folds, uint32_t row, uint32_t chain_rows) {
    for (struct branch at; chain_rows-- && (at = tree_model_open(folds->tree, row)).child_count == 1;)
        row = at.first_child;
    set_open(folds, row, true);
}

static void unfold_hottest(struct folds *folds, uint32_t row) {
    for (struct branch at; (at = tree_model_open(folds->tree, row)).child_count;)
        row = at.first_child;
    reveal(folds, row);
}

struct closed_row {
    uint32_t row;
    uint64_t path;
};

typedef ARRAY(struct closed_row) closed_rows;

static uint32_t add_children(struct folds *folds, closed_rows *closed, struct closed_row parent) {
    struct branch opened = tree_model_open(folds->tree, parent.row);
    for (uint32_t row = opened.first_child; row < opened.first_child + opened.child_count; row++)
        if (tree_model_row(folds->tree, row).has_children)
            ARRAY_PUSH(*closed, {row, extend_path(parent.path, tree_model_identity(folds->tree, row))});
    return opened.child_count;
}

static size_t count_steps(const struct tree_model *tree) {
    return tree->sides[DIFF_BEFORE].step_count + tree->sides[DIFF_AFTER].step_count;
}

/* Heaviest first: each pass halves the weight that a row needs to be opened. False if a limit stopped it. */
static bool unfold_all(struct folds *folds) {
    closed_rows closed = {0};
    add_children(folds, &closed, (struct closed_row){ROOT_ROW, folds->seed});
    size_t added = 0;
    bool within_budget = true;
    for (uint64_t least = tree_model_weight(folds->tree, ROOT_ROW); closed.count && within_budget; least /= 2) {
        size_t kept = 0;
        for (size_t at = 0; at < closed.count; at++) {
            struct closed_row next = closed.items[at];
            within_budget = added < UNFOLDED_ROWS && count_steps(folds->tree) < UNFOLDING_WORK;
            if (within_budget && tree_model_weight(folds->tree, next.row) >= least) {
                map_put(&folds->open, next.path, 1);
                added += add_children(folds, &closed, next);
            } else {
                closed.items[kept++] = next;
            }
        }
        closed.count = kept;
    }
    bool all = !closed.count;
    ARRAY_FREE(closed);
    return all;
}

static void carry_folds(struct folds *folds, const struct result *earlier) {
    SCOPED(index_array_free) index_array by_depth = {0};
    ARRAY_PUSH(by_depth, ROOT_ROW);
    if (!earlier || !tree_model_row(folds->tree, ROOT_ROW).child_count)
        return;
    size_t carried = 0;
    ARRAY_EACH (old, earlier->rows) {
        if (!old->tree.open)
            continue;
        if (carried++ == CARRIED_FOLDS)
            break;
        uint32_t above = by_depth.items[old->depth];
        uint32_t row = above == NONE ? NONE : tree_model_seek(folds->tree, above, old->identity);
        if (row != NONE)
            set_open(folds, row, true);
        by_depth.count = (size_t)old->depth + 1;
        bool passes_on = row == NONE && (old->depth || !tree_model_row(folds->tree, ROOT_ROW + 1).listed);
        ARRAY_PUSH(by_depth, passes_on ? above : row);
    }
}

/* Returns the heaviest match's row, or `cursor` if there is none. */
static uint32_t reveal_matches(struct lister *lister, const struct request *request, uint32_t cursor) {
    SCOPED(search_clear) struct search search = {0};
    search_set(&search, request->tree.search);
    SCOPED(tree_model_free) struct tree_model cache = {0};
    const struct tree_model *list =
        model_tree(lister->model, &cache, NULL, SHAPE_CALLEES, ORDER_BY_CHILDREN, request->measure);
    struct branch root = tree_model_row(list, ROOT_ROW);
    size_t found = 0;
    for (uint32_t row = root.first_child; row < root.first_child + root.child_count && found < REVEALED_MATCHES; row++)
        if (search_matches(&search, tree_model_label(list, row))) {
            uint32_t place = tree_model_find(lister->folds.tree, tree_model_row(list, row).key, NULL);
            reveal(&lister->folds, place);
            cursor = found++ ? cursor : place;
        }
    return cursor;
}

/* Returns the row for the cursor. */
static uint32_t act(struct lister *lister, const struct request *request) {
    const struct tree_request *asked = &request->tree;
    struct folds *folds = &lister->folds;
    if (asked->action == TREE_SELECT)
        return model_find(asked->selection, folds->tree);
    uint32_t row = tree_model_follow(folds->tree, &asked->cursor);
    if (asked->action == TREE_CARRY_FOLDS) {
        carry_folds(folds, asked->earlier);
    } else if (asked->action == TREE_FOLD) {
        set_open(folds, row, false);
    } else if (asked->action == TREE_UNFOLD) {
        unfold(folds, row, asked->height / 2);
    } else if (asked->action == TREE_UNFOLD_HOTTEST) {
        unfold_hottest(folds, row);
    } else if (asked->action == TREE_UNFOLD_ALL) {
        lister->result->tree.cut_short = !unfold_all(folds);
    } else if (asked->action == TREE_FOLD_ALL) {
        map_free(&folds->open);
        while (row != ROOT_ROW && tree_model_row(folds->tree, row).parent != ROOT_ROW)
            row = tree_model_row(folds->tree, row).parent;
    } else if (asked->action == TREE_REVEAL_MATCHES) {
        row = reveal_matches(lister, request, row);
    }
    return row;
}

static void add_columns(struct lister *lister, struct model *model, const struct tree_request *asked) {
    for (size_t at = 0; at < asked->event_columns; at++) {
        const struct analysis *analysis = model_column(model, at, asked->by_state, (struct progress){0});
        struct event_column column = {
            model_tree(model, &model->variants[at].tree, analysis, asked->shape, ORDER_BY_CHILDREN, DIFF_ABSOLUTE)};
        map_put(&column.rows, lister->folds.seed, ROOT_ROW);
        ARRAY_PUSH(lister->columns, column);
        lister->result->tree.events[at].total = analysis_total(asked->by_state ? &model->analysis : analysis);
        lister->result->tree.events[at].whole = analysis->costs.whole;
    }
}

/* Indexes the children of the column's row at this path, if it has that row. */
static void open_column(const struct lister *lister, struct event_column *column, uint64_t path) {
    uint32_t row = map_get(&column->rows, path);
    struct branch opened = row == NONE ? (struct branch){0} : tree_model_open(column->tree, row);
    const struct keys *own = &lister->model->analysis.tree.keys;
    for (uint32_t child = opened.first_child; child < opened.first_child + opened.child_count; child++) {
        uint64_t identity = tree_model_identity(column->tree, child);
        /* Two analyses may have chosen different instantiations to stand for a merged template. */
        if (own->grouping == GROUP_BY_FUNCTION && !tree_model_row(column->tree, child).instance)
            identity = labels_row_function(&own->labels, (uint32_t)identity);
        map_put(&column->rows, extend_path(path, identity), child);
    }
}

static struct level open_level(struct lister *lister, uint32_t row, uint32_t place, uint64_t path) {
    struct branch opened = tree_model_open(lister->folds.tree, row);
    ARRAY_EACH (column, lister->columns)
        open_column(lister, column, path);
    return (struct level){place, opened.first_child, path, opened};
}

static const struct cost *event_costs(const struct lister *lister, uint64_t path, bool self) {
    struct cost *costs = result_own(lister->result, memory_zeroed(lister->columns.count, sizeof *costs));
    for (size_t at = 0; at < lister->columns.count; at++) {
        const struct event_column *column = &lister->columns.items[at];
        uint32_t row = map_get(&column->rows, path);
        if (row != NONE)
            costs[at] = self ? tree_model_row(column->tree, row).self : tree_model_row(column->tree, row).total;
    }
    return costs;
}

static void place_row(const struct lister *lister, const struct level *level, struct row *row) {
    row->parent = row->tree.outer = level->parent;
    row->tree.last = level->next == level->opened.first_child + level->opened.child_count;
    if (level->parent == NONE)
        return;
    const struct row *above = &lister->rows.items[level->parent];
    row->depth = above->depth + 1;
    row->tree.only_child = level->opened.child_count == 1;
    row->tree.chained = row->tree.only_child && above->tree.only_child;
    row->tree.indent = above->tree.indent + !row->tree.chained;
    if (row->tree.chained)
        row->tree.outer = above->tree.outer;
}

static void list_rows(struct lister *lister, uint32_t cursor) {
    ARRAY(struct level) levels = {0};
    ARRAY_PUSH(levels, open_level(lister, ROOT_ROW, NONE, lister->folds.seed));
    ARRAY_RESERVE(lister->rows, levels.items[0].opened.child_count + lister->folds.open.entries.count);
    while (levels.count) {
        struct level *level = &ARRAY_LAST(levels);
        if (level->next == level->opened.first_child + level->opened.child_count) {
            levels.count--;
            continue;
        }
        uint32_t id = level->next++;
        const struct tree_model *tree = lister->folds.tree;
        struct row row = {.identity = tree_model_identity(tree, id), .key = tree_model_row(tree, id).key};
        uint64_t path = extend_path(level->path, row.identity);
        row_of_branch(tree, id, &row);
        place_row(lister, level, &row);
        row.tree.open = row.has_children && map_get(&lister->folds.open, path) != NONE;
        if (row.tree.open)
            ARRAY_PUSH(levels, open_level(lister, id, (uint32_t)lister->rows.count, path));
        if (id == cursor)
            lister->result->cursor = (uint32_t)lister->rows.count;
        ARRAY_PUSH(lister->rows, row);
        ARRAY_PUSH(lister->origins, {id, path});
    }
    ARRAY_FREE(levels);
}

/* Describing a row takes several cache misses, which would add up over a long list. */
static void describe_rows(struct lister *lister, const struct tree_request *asked) {
    struct result *result = lister->result;
    /* Searching needs every label. In a loop of their own, the misses overlap. */
    for (size_t at = 0; at < lister->rows.count; at++)
        lister->rows.items[at].label = tree_model_label(lister->folds.tree, lister->origins.items[at].id);
    size_t centre = result->cursor == NONE ? LESSER(asked->cursor_row, lister->rows.count) : result->cursor;
    size_t margin = asked->height + DESCRIBED_MARGIN;
    result->tree.first_described = centre - LESSER(centre, margin);
    result->tree.end_described = LESSER(centre + margin, lister->rows.count);
    for (size_t at = result->tree.first_described; at < result->tree.end_described; at++) {
        struct origin origin = lister->origins.items[at];
        struct row row = row_of_tree(lister->folds.tree, origin.id, result);
        if (lister->model->shelf.paths && !row.change) /* a diff's line may be either side's */
            row_add_source(&row, &lister->model->profile, &lister->model->shelf);
        struct call call;
        row.call = row_find_call(lister->folds.tree, origin.id, &call) ? RESULT_COPY(result, call) : NULL;
        row.parent = lister->rows.items[at].parent;
        row.depth = lister->rows.items[at].depth;
        row.tree = lister->rows.items[at].tree;
        row.tree.events = lister->columns.count ? event_costs(lister, origin.path, row.by_self) : NULL;
        lister->rows.items[at] = row;
    }
}

void answer_tree(struct model *model, const struct request *request, struct result *result) {
    const struct tree_request *asked = &request->tree;
    struct tree_model *cache = asked->shape == SHAPE_TOP_DOWN ? &model->top_down : &model->list;
    model->shelf.paths = request->paths;
    struct lister lister = {
        model,
        result,
        {model_tree(model, cache, NULL, asked->shape, asked->order, request->measure), .seed = asked->shape}};
    for (size_t at = 0; asked->earlier && at < asked->earlier->tree.folds.count; at++)
        map_put(&lister.folds.open, asked->earlier->tree.folds.items[at], 1);
    uint32_t cursor = act(&lister, request);
    reveal(&lister.folds, cursor);
    add_columns(&lister, model, asked);
    list_rows(&lister, cursor);
    describe_rows(&lister, asked);

    ARRAY(uint64_t) folds = {0};
    ARRAY_EACH (entry, lister.folds.open.entries)
        ARRAY_PUSH(folds, entry->key);
    RESULT_TAKE(result, result->tree.folds, folds);
    RESULT_TAKE(result, result->rows, lister.rows);
    result->tree.event_columns = asked->event_columns;
    result->shape = asked->shape;
    result->order = asked->order;
    map_free(&lister.folds.open);
    ARRAY_EACH (column, lister.columns)
        map_free(&column->rows);
    ARRAY_FREE(lister.columns);
    ARRAY_FREE(lister.origins);
}
