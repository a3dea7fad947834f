/* The inside of the model, and what its files do for each other. Nothing in src/ui/tui may include it. */
#pragma once

#include "core/query/health.h"
#include "core/query/timeline.h"
#include "ui/model/request.h"
#include "ui/model/row.h"

/* An analysis of a variant of the query, made when a request first needs it. */
struct variant {
    struct analysis analysis;
    bool is_current; /* but perhaps for another event or state */
    struct tree_model tree;
};

/* One variant for each event column, and one grouped by function, for annotating. */
enum {
    VARIANT_BY_FUNCTION = EVENT_COLUMNS,
    VARIANTS,
};

struct model {
    struct profile profile;
    /* These three are up to date after each REQUEST_SUMMARY; but in a diff, only `diff` is. */
    struct analysis analysis;
    struct timeline timeline;
    struct health health;

    /* Of the timelines with all stacks and with only some, the one that is not in use. An undo need not read again. */
    struct timeline other_timeline;

    struct model *before, *after; /* NULL unless it is a diff */
    index_array matches;          /* as from diff_match_functions; empty until it is needed */
    struct diff diff;
    uint64_t diff_first_time;

    struct source_shelf shelf;               /* for rows that are source lines */
    struct tree_model list, top_down, flame; /* kept, with the rows opened so far, until the next update */
    struct variant variants[VARIANTS];
    char *matched_search; /* the search that `matched` is the cost of, or NULL */
    struct cost matched;
};

/* In a diff, AFTER's. */
static inline const struct analysis *model_analysis(const struct model *model) {
    return model->after ? &model->diff.sides[DIFF_AFTER] : &model->analysis;
}

/* lookups.c */

/* The variant's analysis, under a query that is the same until the next update, but for its event and state. NULL if
 * it was cancelled. */
const struct analysis *model_variant(struct variant *variant, const struct query *query, struct progress progress);
/* The same for a tree's event column. */
const struct analysis *model_column(struct model *model, size_t column, bool by_state, struct progress progress);
/* The tree of the model's analysis or diff; or of `other`, if that is not NULL. It is built in `cache`, unless
 * that has it already. */
struct tree_model *model_tree(const struct model *model, struct tree_model *cache, const struct analysis *other,
                              enum tree_shape shape, enum tree_order order, enum diff_measure measure);

/* The row of a tree that is most like the selection; ROOT_ROW if there is none. */
uint32_t model_find(const struct selection *selection, struct tree_model *tree);
/* lazy_tree_scope's marks for the selection's path, and the tree whose nodes they mark. NULL if the path is empty or
 * leads nowhere any more. The caller frees the result. */
uint8_t *model_scope(const struct selection *selection, const struct analysis *analysis, const struct call_tree **tree);

/* Each answers the request of its name. */

typedef void answerer(struct model *model, const struct request *request, struct result *result);

answerer answer_summary, answer_information;                              /* summary.c */
answerer answer_function, answer_neighbours;                              /* lookups.c */
answerer answer_counterparts, answer_compared_threads;                    /* compared.c */
answerer answer_tree;                                                     /* tree.c */
answerer answer_flame;                                                    /* flame.c */
answerer answer_threads, answer_busiest_thread, answer_hottest_of_thread; /* threads.c */

/* The parts of a summary, from threads.c and breadcrumbs.c. */
struct threads model_chosen_threads(const struct model *model, struct result *result);
text_array model_breadcrumbs(const struct model *model, uint64_t recent);

/* compared.c: the change of a row that has only a total. */
const struct row_change *model_change(const struct model *model, const struct cost costs[DIFF_SIDES],
                                      enum diff_measure measure, struct result *result);

/* owners.c: a part of the information. */
void model_add_owners(const struct model *model, const char *rules, struct result *result);

/* summary.c */

/* Applies the query of a REQUEST_SUMMARY. False if it was cancelled. */
bool model_update(struct model *model, const struct request *request);
/* Forgets the trees, the variants and the matches, which an update outdates. */
void model_drop_caches(struct model *model);
/* The event that the query counts; a nameless one if the profile has none. */
struct event model_event(const struct model *model);
