/* The cost of one function, the *subject*, by address and by source line, with what is inlined into it. An annotation
 * is made anew after each analysis_update. */
#pragma once

#include "core/query/analysis.h"

/* The function, or its instantiations. The caller frees the result. */
index_array annotation_step_functions(const struct analysis *analysis, const struct annotation_step *step);

/* The last step is the subject: the function to annotate. */
struct annotation_request {
    const struct annotation_step *steps;
    size_t step_count;
    /* Both or neither: lazy_tree_call_tree and lazy_tree_scope of a row for the first step, to count only its call
     * path. */
    const struct call_tree *tree;
    const uint8_t *scope;
};

/* A stack whose innermost address is in the subject's code. Its descendants have the positions up to `end`. */
struct visit {
    uint32_t address;
    uint32_t position, end;
    struct cost self, total;
};

/* Visits must be added in the order of their positions. */
void tally_add(struct tally *tally, const struct visit *visit);

struct line_cost {
    uint32_t file, line;    /* NONE and 0 for code without lines */
    uint32_t function;      /* the outermost that has code on it */
    bool shared;            /* other functions have too, such as other instantiations */
    struct cost self;       /* of the samples that the query charges to a frame on this line */
    struct tally inclusive; /* on a lambda's line, also of the samples in which the subject calls it through others */
};

/* What a line, or the call that returns to an address, was seen to call. */
struct callee {
    uint32_t from; /* an index into `lines`, or an address */
    uint32_t function;
    bool inlined;
    struct tally tally;
};
typedef ARRAY(struct callee) callee_array;

struct annotation {
    const struct analysis *analysis;
    struct cost self, total; /* as in its row */
    bool narrowed;           /* to a call path */
    ARRAY(struct visit) visits;
    ARRAY(struct line_cost) lines;
    callee_array line_callees, address_callees; /* sorted by `from`, then heaviest first */

    ARRAY(uint64_t) steps_of_function; /* bit n is set if step n stands for it */
    uint64_t subject_bit;
    struct map line_table;
    struct map copies; /* the (function, calling frame) pairs that count */
};

void annotation_init(struct annotation *annotation, const struct analysis *analysis,
                     const struct annotation_request *request);
void annotation_free(struct annotation *annotation);

static inline bool annotation_is_subject(const struct annotation *annotation, uint32_t function) {
    return annotation->steps_of_function.items[function] & annotation->subject_bit;
}

/* The subject's innermost frame in the inline chain of `frame`. NONE if the code is only its host's, or belongs to a
 * copy that the call path does not lead to. */
uint32_t annotation_own_frame(const struct annotation *annotation, uint32_t frame);
/* Whether it may be written inside another function: a lambda, a closure or a local class's call operator. */
bool annotation_may_nest(const struct symbols *symbols, uint32_t function);
/* An index into `lines`; NONE if the line has no cost. */
uint32_t annotation_find_line(const struct annotation *annotation, uint32_t file, uint32_t line);
/* The heaviest, which the others from there follow; NULL if there is none. */
const struct callee *callees_from(const callee_array *callees, uint32_t from);
