/* What the browser asks of the model, as plain data. What a request points to is only borrowed, until it is answered.
 */
#pragma once

#include "core/base/progress.h"
#include "ui/model/selection.h"

struct search_paths;
struct source_shelf;

/* Each names the field of struct request that it reads, and then the part of struct result that it fills. */
enum request_kind {
    REQUEST_NOTHING,     /* it is never asked */
    REQUEST_SUMMARY,     /* update; summary. Every other request is answered under the query that this one last gave. */
    REQUEST_INFORMATION, /* none; information */
    REQUEST_FUNCTION,    /* function; one row, without costs */
    REQUEST_COUNTERPARTS,     /* function, of a diff; counterparts, in model_side's terms */
    REQUEST_COMPARED_THREADS, /* none, of a diff; a row for each name, the largest change first */
    REQUEST_TREE,             /* tree; rows in the order of the screen, and tree */
    REQUEST_FLAME,            /* flame; rows by depth and then from left to right, and flame */
    REQUEST_NEIGHBOURS,     /* neighbours; rows: callers, the heaviest last; the centre, which is the cursor; callees */
    REQUEST_THREADS,        /* none; threads, the heaviest over all time first */
    REQUEST_BUSIEST_THREAD, /* selection; threads: the one that spends the most there, if any does */
    REQUEST_HOTTEST_OF_THREAD, /* thread; the row that it spends the most in, if any */
    REQUEST_ANNOTATION,        /* annotation; annotated */
    REQUEST_SOURCE,            /* source; source */
    REQUEST_SITE,              /* site; site */
};

/* What to do at the cursor's row before the rows are listed. */
enum tree_action {
    TREE_STAY,
    TREE_CARRY_FOLDS, /* the paths have changed: opens the rows that are most like those that were open */
    TREE_FOLD,
    TREE_UNFOLD, /* and then through a chain of only children, for at most half of `height` */
    TREE_UNFOLD_HOTTEST,
    TREE_UNFOLD_ALL,
    TREE_FOLD_ALL,
    TREE_SELECT,         /* goes to `selection` */
    TREE_REVEAL_MATCHES, /* opens the heaviest place of each heavy match of `search`, and goes to the first */
};

struct tree_request {
    enum tree_action action;
    enum tree_shape shape;
    enum tree_order order;
    const struct result *earlier; /* the tree's last result, for its folds; or NULL */
    tree_path cursor;             /* the nearest row is taken, and unfolded to */
    size_t cursor_row;            /* where the cursor stays if no row is near */
    size_t event_columns;         /* for the events that follow the chosen one */
    bool by_state;                /* those columns are for known_states instead */
    uint32_t height;              /* the rows that a screen shows */
    const struct selection *selection;
    const char *search;
};

enum flame_action {
    FLAME_STAY,
    FLAME_HOTTEST, /* goes from the cursor to the end of the heaviest path */
    FLAME_SELECT,  /* goes to `selection` */
    /* These go through the matches of `search`, heaviest first, each at its heaviest place. */
    FLAME_FIRST_MATCH,
    FLAME_NEXT_MATCH,
    FLAME_PREVIOUS_MATCH,
};

struct flame_request {
    enum flame_action action;
    bool inverted; /* it grows from the innermost functions to their callers */
    tree_path cursor, zoom;
    uint32_t width, height; /* in cells; boxes are laid out for `height` levels beyond the cursor */
    const struct selection *selection;
    const char *search; /* or NULL */
};

struct request {
    enum request_kind kind;
    struct progress progress; /* it can cancel only REQUEST_SUMMARY */
    enum diff_measure measure;
    const struct search_paths *paths; /* the same for all of a model's requests; with NULL, rows have no source */
    const char *ownership_rules;      /* see core/names/ownership.h */
    union {
        struct {
            const struct query *query;
            uint64_t recent; /* in place of the query's times, only the last so many nanoseconds count; or 0 */
            /* As a tree is likely to ask next. Their analyses are made now, when that can be cancelled. */
            size_t event_columns;
            bool by_state;
        } update;
        uint32_t function;
        struct tree_request tree;
        struct flame_request flame;
        struct {
            tree_path centre; /* one identity; or none, for the heaviest row */
            size_t height;    /* the rows that the hottest paths may fill */
        } neighbours;
        const struct selection *selection;
        uint64_t thread; /* its identity */
        struct {
            const struct selection *selection; /* its path restricts the costs */
            const struct annotation_step *steps;
            size_t step_count;
            struct source_shelf *shelf; /* keeps the source files that are read, and must outlive the result */
        } annotation;
        struct {
            const struct annotated *annotated; /* made since the last summary; it must outlive the result */
            size_t index;
        } site;
        struct {
            uint32_t file;
            struct source_shelf *shelf;
        } source;
    };
};
