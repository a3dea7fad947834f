/* The plain values that queries and their results share. None of them refers to a profile. */
#pragma once

#include "core/base/array.h"
#include "core/cost.h"

/* Whether a function's frames are inlined or called. A row may have both kinds. */
enum {
    FRAME_INLINED = 1,
    FRAME_PHYSICAL = 2,
};

static inline const char *frames_inlined_word(uint8_t frames) {
    if (!(frames & FRAME_INLINED))
        return "no";
    return frames & FRAME_PHYSICAL ? "partly" : "yes";
}

/* From these shares of the self cost on, the user is told of code without symbols, and without lines or inlines. */
#define NOTABLE_UNNAMED_PERCENT 1
#define NOTABLE_LINELESS_PERCENT 10

enum tree_shape {
    SHAPE_CALLERS,  /* every function, each unfolding into its callers */
    SHAPE_CALLEES,  /* every function, each unfolding into its callees */
    SHAPE_TOP_DOWN, /* the outermost functions, unfolding into their callees */
};

enum tree_order {
    ORDER_BY_SELF,
    ORDER_BY_CHILDREN,
};

/* Names a tree's row in a way that survives a change of query: the identity of each row from the top down to it. An
 * identity is a function's index or, for a line, file or module, a hash of the label. */
typedef ARRAY(uint64_t) tree_path;

enum diff_side {
    DIFF_BEFORE,
    DIFF_AFTER,
    DIFF_SIDES,
};

enum diff_measure {
    DIFF_ABSOLUTE, /* costs in the event's unit */
    DIFF_SHARES,   /* each side's costs as parts of its own total */
};

struct diff_change {
    double amount;    /* after less before: a weight, or for shares, percentage points */
    bool significant; /* sampling noise is unlikely to explain it */
};

/* Both sides of a row in a diff. A side that lacks the row has zeros. */
struct row_change {
    struct cost self[DIFF_SIDES], total[DIFF_SIDES];
    struct diff_change self_change, total_change;
    uint8_t frames[DIFF_SIDES]; /* FRAME_ flags */
};

/* What the figures of a diff are relative to. */
struct diff_totals {
    struct event event;
    struct cost sides[DIFF_SIDES];
    uint64_t elapsed[DIFF_SIDES]; /* nanoseconds that each recording took, whatever the filters; 0 if unknown */
};

enum {
    ANNOTATION_MOST_STEPS = 64,
};

/* One function on the call path that an annotation is restricted to. The last is the *subject*, which is annotated. */
struct annotation_step {
    uint32_t function;
    bool merged; /* with every function that the analysis counts in its row */
    /* But for the first step: only where this line calls it, in the step before or in code inlined into that. */
    uint32_t file, line;
};

/* The cost of a line, an instruction or a call. A sample counts once however deep the recursion, so `total` may be less
 * than `self` plus `below`. */
struct tally {
    struct cost self, below, total;
    uint32_t end; /* for tally_add: stacks before this position are in `total` already */
};
