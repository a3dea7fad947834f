/* Which rows of a top-down tree an SVG flame graph holds, and where. */
#pragma once

#include "core/query/tree_model.h"

struct box {
    uint32_t row, depth;
    double start, width; /* as parts of the whole */
};

struct svg_layout {
    ARRAY(struct box) boxes; /* depth first, with callees in the order of their names */
    uint32_t deepest;
    double omitted; /* the part of the whole that is in rows without a box */
};

/* Every row of `least_width` has a box, and narrower ones while there are not too many. `names` is by key. */
struct svg_layout layout_make(struct tree_model *tree, const text_array *names, double least_width);
void layout_free(struct svg_layout *layout);
