/* Finds the loops of a function from its branches. A loop is a strongly connected part of the control flow graph; the
 * loops inside it are those that remain once the edges to its header are cut. */
#pragma once

#include "core/base/array.h"
#include "sym/code/step.h"

/* One instruction. The function's entry comes first. */
struct flow_node {
    uint32_t destination; /* where it jumps within the function, or NONE */
    bool falls_through;
    bool is_computed; /* a jump to where only a table knows, as for a switch */
    struct traits traits;
    enum flow flow;
};

struct natural_loop {
    uint32_t header, first, last; /* instructions; those between the last two need not all be in it */
    uint32_t parent, depth;       /* NONE and 1 for an outermost one */
    uint32_t vector_bits;         /* of its widest packed operation; 0 if it is scalar */
    bool is_scalable;             /* the CPU's vectors may be wider than that */
};

struct loop_nest {
    ARRAY(struct natural_loop) loops; /* a loop precedes those inside it */
    index_array innermost;            /* by instruction: its loop, or NONE */
};

struct loop_nest loop_nest_find(const struct flow_node *nodes, uint32_t count);
void loop_nest_free(struct loop_nest *nest);
/* Whether an instruction, which may be NONE, lies in the loop or in one inside it. */
bool loop_nest_holds(const struct loop_nest *nest, uint32_t loop, uint32_t instruction);
/* Whether a function of this name is known not to return to the instruction after its call. */
bool function_never_returns(const char *name);
