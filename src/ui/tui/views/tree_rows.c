#include "ui/tui/views/tree_rows.h"

enum {
    UNFOLDED_ROWS = 20000,    /* that opening all adds at most */
    UNFOLDING_WORK = 2000000, /* in tree_model_work's terms */
    CARRIED_FOLDS = 300,
};

void tree_rows_free(struct tree_rows *rows) {
    tree_model_free(&rows->model);
    ARRAY_FREE(rows->list);
    map_free(&rows->open_paths);
}

static uint64_t extend_path(uint64_t path, uint64_t identity) {
    return hash_bytes(&identity, sizeof identity, path);
}

static struct tree_row make_row(const struct tree_rows *rows, uint32_t row, uint32_t parent,
                                struct model_row siblings) {
    struct tree_row made = {.row = row, .outer = parent, .identity = tree_model_identity(&rows->model, row)};
    made.path = extend_path(parent == NONE ? rows->seed : rows->list.items[parent].path, made.identity);
    made.open = tree_model_row(&rows->model, row).has_children && map_get(&rows->open_paths, made.path) != NONE;
    made.last = row + 1 == siblings.first_child + siblings.child_count;
    if (parent == NONE)
        return made;
    const struct tree_row *above = &rows->list.items[parent];
    made.depth = above->depth + 1;
    made.only_child = siblings.child_count == 1;
    made.chained = made.only_child && above->only_child;
    made.indent = above->indent + !made.chained;
    if (made.chained)
        made.outer = above->outer;
    return made;
}

void tree_rows_list(struct tree_rows *rows) {
    struct level {
        uint32_t parent; /* in the list */
        uint32_t next;   /* in the tree model */
        struct model_row opened;
    };
    ARRAY(struct level) levels = {0};
    struct model_row root = tree_model_open(&rows->model, ROOT_ROW);
    ARRAY_PUSH(levels, {NONE, root.first_child, root});
    rows->list.count = 0;
    while (levels.count) {
        struct level *level = &ARRAY_LAST(levels);
        if (level->next == level->opened.first_child + level->opened.child_count) {
            levels.count--;
            continue;
        }
        struct tree_row row = make_row(rows, level->next++, level->parent, level->opened);
        uint32_t place = ARRAY_PUSH(rows->list, row);
        if (row.open) {
            struct model_row opened = tree_model_open(&rows->model, row.row);
            ARRAY_PUSH(levels, {place, opened.first_child, opened});
        }
    }
    ARRAY_FREE(levels);
}

size_t tree_rows_find(const struct tree_rows *rows, uint32_t row) {
    for (size_t at = 0; at < rows->list.count; at++)
        if (rows->list.items[at].row == row)
            return at;
    return SIZE_MAX;
}

static uint64_t hash_path(struct tree_rows *rows, uint32_t row, bool opening) {
    tree_path path = {0};
    tree_model_path_of(&rows->model, row, &path);
    uint64_t hash = rows->seed;
    ARRAY_EACH (identity, path) {
        hash = extend_path(hash, *identity);
        if (opening)
            map_put(&rows->open_paths, hash, 1);
    }
    ARRAY_FREE(path);
    return hash;
}

void tree_rows_set_open(struct tree_rows *rows, uint32_t row, bool open) {
    uint64_t hash = hash_path(rows, row, open);
    if (!open)
        map_remove(&rows->open_paths, hash);
}

void tree_rows_reveal(struct tree_rows *rows, uint32_t row) {
    if (row != ROOT_ROW)
        hash_path(rows, tree_model_row(&rows->model, row).parent, true);
}

struct closed_row {
    uint32_t row;
    uint64_t path;
};

typedef ARRAY(struct closed_row) closed_rows;

static uint32_t add_children(struct tree_rows *rows, closed_rows *closed, struct closed_row parent) {
    struct model_row opened = tree_model_open(&rows->model, parent.row);
    for (uint32_t row = opened.first_child; row < opened.first_child + opened.child_count; row++)
        if (tree_model_row(&rows->model, row).has_children)
            ARRAY_PUSH(*closed, {row, extend_path(parent.path, tree_model_identity(&rows->model, row))});
    return opened.child_count;
}

/* Each pass opens what weighs at least half as much as the last pass asked for. */
bool tree_rows_open_all(struct tree_rows *rows) {
    closed_rows closed = {0};
    add_children(rows, &closed, (struct closed_row){ROOT_ROW, rows->seed});
    size_t added = 0;
    bool within_budget = true;
    for (uint64_t least = tree_model_row(&rows->model, ROOT_ROW).weight; closed.count && within_budget; least /= 2) {
        size_t kept = 0;
        for (size_t at = 0; at < closed.count; at++) {
            struct closed_row next = closed.items[at];
            within_budget = added < UNFOLDED_ROWS && tree_model_work(&rows->model) < UNFOLDING_WORK;
            if (within_budget && tree_model_row(&rows->model, next.row).weight >= least) {
                map_put(&rows->open_paths, next.path, 1);
                added += add_children(rows, &closed, next);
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

void tree_rows_carry_folds(struct tree_rows *rows) {
    SCOPED(index_array_free) index_array by_depth = {0};
    ARRAY_PUSH(by_depth, ROOT_ROW);
    if (!tree_model_row(&rows->model, ROOT_ROW).child_count)
        return;
    size_t carried = 0;
    ARRAY_EACH (earlier, rows->list) {
        if (!earlier->open)
            continue;
        if (carried++ == CARRIED_FOLDS)
            break;
        uint32_t above = by_depth.items[earlier->depth];
        uint32_t row = above == NONE ? NONE : tree_model_seek(&rows->model, above, earlier->identity);
        if (row != NONE)
            tree_rows_set_open(rows, row, true);
        by_depth.count = (size_t)earlier->depth + 1;
        bool passes_on = row == NONE && (earlier->depth || !tree_model_row(&rows->model, ROOT_ROW + 1).listed);
        ARRAY_PUSH(by_depth, passes_on ? above : row);
    }
}
