/* What a request yields. A result never changes, and holds no index or pointer into the model's tables, so it can be
 * read while the model is busy with the next request.
 *
 * It owns all that it points to, except interned strings (names, labels, paths) and machine code. Those never move or
 * change, and last as long as the model. */
#pragma once

#include "core/query/query.h"
#include "core/query/terms.h"
#include "core/wait.h"

/* A read-only array. The ARRAY_ macros that only read work on it. */
#define SLICE(type)                                                                                                    \
    struct {                                                                                                           \
        const type *items;                                                                                             \
        size_t count;                                                                                                  \
    }

typedef SLICE(char *) text_slice;

/* A source line. */
struct place {
    const char *path;    /* NULL if unknown */
    uint32_t file, line; /* `file` identifies the path; NONE and 0 if unknown */
};

/* The heaviest call between a tree's row and the row above. */
struct call {
    struct place place;
    const char *module; /* NULL where the profile's addresses are not real ones */
    uint64_t address;
    bool exact, file_offset;
};

/* A function, or a line, file or module, in a list, a tree or a flame graph. */
struct row {
    struct cost self, total; /* in a diff, AFTER's */
    uint64_t identity;       /* see tree_path */
    const char *label;
    const char *name, *signature;     /* of a row that is one function; else NULL, as `signature` may be anyway */
    const char *module;               /* its path; NULL if there is no one module */
    struct place place;               /* where the function is declared, or the line that the row stands for */
    const char *holder;               /* the label of the function that holds a source line; else NULL */
    const struct source_text *source; /* of a source line in a tree; else NULL. It lasts as long as the model */
    const struct call *call;          /* NULL for a top row, and in a flame graph for all but the cursor's */
    const struct row_change *change;  /* NULL unless it is a diff */
    uint32_t key;
    uint32_t function;      /* for a source line, the function that holds it; NONE for a file or a module */
    uint32_t parent, depth; /* an index into the result's rows, or NONE; and the number of parents */
    uint8_t frames;         /* FRAME_ flags */
    bool is_group;          /* a line, file or module */
    bool merged, built_in, kernel;
    bool is_absent[DIFF_SIDES]; /* in a diff: that side has no sample in or below it, on any path */
    bool listed, has_children;  /* as in struct branch */
    bool is_caller;             /* its costs are not its own, but the listed function's by this path */
    bool by_self;               /* it is ranked by its self cost */
    union {
        struct {
            const struct cost *events; /* its cost in each event column */
            uint32_t indent;           /* less than the depth, since a chain of only children stays in one column */
            uint32_t outer;            /* the nearest ancestor that is less indented, or NONE */
            bool open, only_child;
            bool chained; /* it continues its parent's column */
            bool last;    /* no sibling follows it, or the head of its chain */
        } tree;
        struct {
            uint64_t weight;
            uint32_t x, width;
        } box;
        const struct state_costs *states; /* in a report: its total by state, or NULL */
        struct cost calls;                /* of a neighbour: the cost of the calls between it and the centre */
    };
};

/* One tid; or one name, where the format has no tids. */
struct thread_row {
    uint64_t identity;
    int32_t pid, tid; /* -1 if unknown */
    const char *name; /* NULL if unknown */
    struct cost cost; /* within the query's time range */
    bool chosen;      /* the query's thread filter lets it through */
    size_t first_bin; /* as in struct lane */
    SLICE(double) bins;
    const struct thread_row *states; /* the bins of each, by enum run_state; NULL if the event has none */
};

struct threads {
    SLICE(struct thread_row) rows;
    struct cost total;
    SLICE(struct heap_size) heap_sizes; /* whatever the filters */
    struct event event;
    struct time_span span; /* of all the profile's samples; zeros if they have no times */
    unsigned bin_shift;    /* a bin is 2 to this power nanoseconds, from span.first on */
};

/* What the header and the lines around every view show. */
struct summary {
    struct query query; /* that it answers, with the times that `recent` came to */
    struct event event;
    text_slice event_names;
    struct cost total, truncated; /* of the samples that count; in a diff, AFTER's */
    struct cost whole;            /* of the event, unfiltered */
    struct threads chosen;        /* but in a diff, one row: the bins of all that the thread filter lets through */
    text_slice breadcrumbs, notices;
    const char *target, *rate; /* or NULL */
    bool has_call_graph, is_of_heap;
    bool has_waits, has_states; /* it has time off the CPU; and tells runnable from blocked */
    struct state_costs states;  /* of `total` */
    size_t idle_count;          /* the threads that are left out as idle */
    size_t run_count;           /* of a repeated command, where they are all added up */

    /* As in struct health. */
    double coverage_percent, complete_percent, unnamed_percent, lineless_percent, inlineless_percent;
    bool lacks_coverage, covers_cpu_time;
    uint64_t lost, throttled;

    bool compares; /* it is a diff */
    struct diff_totals sides;
    struct diff_change change;
};

struct text_pair {
    const char *key, *value;
};

struct event_total {
    struct event event;
    struct cost cost; /* unfiltered */
};

struct module_total {
    const char *path, *level;
    const char *origin, *problem; /* as in struct module_status; or NULL */
    struct cost self;
};

/* The code in one folder or module. */
struct owner_total {
    const char *owner, *folder;
    bool is_user;
    double percent; /* of the self cost */
};

struct information {
    SLICE(struct owner_total) owners; /* the user's first */
    text_slice advice;
    SLICE(struct text_pair) metadata;
    SLICE(struct event_total) events;
    SLICE(struct module_total) modules;
};

struct owned_block {
    void *block;
    void (*release)(void *block);
};

enum {
    EVENT_COLUMNS = 3, /* the most that a tree has beside those of the chosen event */
};

struct result {
    /* For the requests that yield rows. */
    SLICE(struct row) rows;
    uint32_t cursor; /* the row that the request led to, or NONE */
    enum tree_shape shape;
    enum tree_order order;

    union {
        struct summary summary;
        struct information information;
        struct threads threads;
        struct {
            SLICE(uint64_t) folds; /* a hash of the path of each open row, shown or not */
            /* These rows, which lie around the cursor, are complete. The others have only `identity`, `label`, `key`,
             * their place in the tree, and what row_of_branch gives. */
            size_t first_described, end_described;
            size_t event_columns;
            bool cut_short; /* unfolding all stopped at its limit */
            struct {
                struct cost total, whole;
            } events[EVENT_COLUMNS];
        } tree;
        struct {
            tree_path cursor, zoom; /* to pass to the next request */
            uint32_t zoom_box;      /* also its depth, since each level above it has one box */
            bool is_empty;
            struct cost matched; /* of the samples that have a match of the search on their stack */
        } flame;
        struct {
            uint32_t function, event; /* `function` is NONE if the side lacks it */
        } counterparts[DIFF_SIDES];
        const struct annotated *annotated; /* see annotated.h */
        const struct site_code *site;
        const struct source_text *source;
    };

    ARRAY(struct owned_block) owned;
    size_t *holders;
};

/* Returns the result, which now takes one more result_free. */
const struct result *result_hold(const struct result *result);
/* Frees the result, if there is one, and leaves NULL. It suits SCOPED. */
void result_free(const struct result **result);
/* Frees *slot and stores `result` there. */
void result_replace(const struct result **slot, const struct result *result);

/* The rest is for building one. */

struct result *result_create(void);
/* Each hands a block to the result, and returns it. */
void *result_own_with(struct result *result, void *block, void (*release)(void *block));
void *result_own(struct result *result, void *block);
/* A copy that the result owns; NULL for NULL. */
const char *result_text(struct result *result, const char *text);
text_slice result_texts(struct result *result, const text_array *texts);

/* A pointer to a copy of the value, which the result owns. */
#define RESULT_COPY(result, ...)                                                                                       \
    ((__typeof__(__VA_ARGS__) *)result_own(result, memory_copy(&(__VA_ARGS__), sizeof(__VA_ARGS__))))
/* Moves an array into one of the result's slices. */
#define RESULT_TAKE(result, slice, array)                                                                              \
    ((slice).items = (array).items, (slice).count = (array).count, (void)result_own(result, (array).items))
