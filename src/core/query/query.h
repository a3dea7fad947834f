/* A query says which samples count and how their frames become rows. It is plain data, so a copy is an undo step. */
#pragma once

#include "core/base/error.h"
#include "core/names/templates.h"
#include "core/wait.h"

struct module;
struct sample_group;
struct trace;

enum cpu_state {
    CPU_ON_AND_OFF,
    CPU_ON,
    CPU_OFF,
    CPU_RUNNABLE,
    CPU_BLOCKED,
};

static inline enum cpu_state cpu_state_of(enum run_state state) {
    static const enum cpu_state choices[STATE_COUNT] = {CPU_ON, CPU_OFF, CPU_RUNNABLE, CPU_BLOCKED};
    return choices[state];
}

/* What becomes of the threads that idle.h describes. */
enum idle_choice {
    IDLE_SHOWN,
    IDLE_HIDDEN,
    IDLE_SET_ASIDE, /* hidden, unless all are idle or the filter names threads */
};

/* Which samples count. An empty list lets everything through. */
struct sample_filter {
    uint32_t event;
    enum cpu_state state;
    uint64_t from, until; /* from <= time < until; an `until` of 0 is no end */
    index_array pids, tids;
    text_array thread_names;
    unsigned charge; /* CHARGE_ flags. With CHARGE_TO_WAIT, only blocked time counts, and only waits are listed. */
    enum idle_choice idle;
    index_array idle_threads; /* the rows that `idle` comes to, which idle_threads_find fills in */
};

/* What a row stands for. */
enum grouping {
    GROUP_BY_FUNCTION,
    GROUP_BY_MODULE,
    GROUP_BY_FILE,
    GROUP_BY_LINE,
};

enum transform_kind {
    TRANSFORM_KEEP,     /* keep the stacks that hold a match */
    TRANSFORM_FOCUS,    /* the same, and cut off what lies above the outermost match */
    TRANSFORM_DROP,     /* drop the stacks that hold a match */
    TRANSFORM_MERGE,    /* charge matching frames to their callers */
    TRANSFORM_COLLAPSE, /* a match that is already on the stack continues from there */
};

enum selector {
    SELECT_FUNCTION,         /* `function` */
    SELECT_TEMPLATE,         /* every instantiation of the template that `function` is one of */
    SELECT_PATTERN,          /* names that match `text`, an extended regular expression */
    SELECT_MODULE,           /* functions of the module whose file name or path is `text` */
    SELECT_STANDARD_LIBRARY, /* see core/names/standard.h */
    SELECT_FILE,             /* functions whose source file's path matches `text`, as for SELECT_PATTERN */
    SELECT_FOREIGN,          /* what is not the user's, under the rules in `text`; see core/names/ownership.h */
    SELECT_ALL,
};

struct transform {
    enum transform_kind kind;
    enum selector selector;
    uint32_t function;
    char *text;
};

/* All zeros is the first event's whole profile, by function, with inlined frames. */
struct query {
    struct sample_filter filter;
    text_array modules; /* only samples whose own address is in one of these, by file name or path */
    /* Each sees the frames that the ones before it left, inlined ones always included. Collapsing comes last. */
    ARRAY(struct transform) transforms;
    bool no_inlines;
    enum grouping grouping;
    enum template_style templates;
};

void query_free(struct query *query);
struct query query_copy(const struct query *query);
/* Copies `text`, which may be NULL. Fails for a bad pattern, or beyond LIMIT_TRANSFORMS. */
bool query_add_transform(struct query *query, enum transform_kind kind, enum selector selector, uint32_t function,
                         const char *text, struct error *error);

/* Whether a sample may not count because of its stack. */
bool query_leaves_stacks_out(const struct query *query);

void sample_filter_free(struct sample_filter *filter);
struct sample_filter sample_filter_copy(const struct sample_filter *filter);
bool sample_filter_equal(const struct sample_filter *first, const struct sample_filter *second);
bool sample_filter_admits_state(const struct sample_filter *filter, enum run_state state);
/* For each track, whether its samples pass, time aside. The caller frees it. */
bool *sample_filter_tracks(const struct sample_filter *filter, const struct trace *trace);

static inline bool sample_filter_holds_time(const struct sample_filter *filter, uint64_t time) {
    return (time >= filter->from) & (!filter->until | (time < filter->until)); /* without a branch to mispredict */
}

enum overlap {
    OVERLAP_NONE,
    OVERLAP_SOME, /* perhaps */
    OVERLAP_ALL,
};
/* How many of the group's samples lie within the filter's times. */
enum overlap sample_filter_overlap(const struct sample_filter *filter, const struct sample_group *group);

/* Whether `name` is the module's file name or its path. */
bool module_is_named(const struct module *module, const char *name);
