/* The stretches of source behind an annotation: the subject's own, then those of what is inlined into it. */
#pragma once

#include "core/query/annotation.h"

struct excerpt {
    uint32_t file, first, last;
    uint32_t function; /* the subject if it has lines here, else the first function that does */
    bool own;          /* that is the subject */
    bool shared;       /* its costs are not that function's alone */
    struct cost self;
    uint64_t heaviest; /* the inclusive weight of its heaviest line */
};
typedef ARRAY(struct excerpt) excerpt_array;

/* Every line with a cost lies in exactly one. The subject's come first, then the others by their self cost. `last`
 * may lie beyond the file's end. */
excerpt_array excerpts_find(const struct annotation *annotation);
