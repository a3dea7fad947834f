/* The names that an export gives to the rows of an analysis. They are distinct, since other tools know a function by
 * its name alone. */
#pragma once

#include "core/query/analysis.h"

enum shown_origin {
    SHOWN_USER,
    SHOWN_KERNEL,
    SHOWN_JIT,
};
enum shown_origin shown_origin(const struct analysis *analysis, uint32_t key);

/* By key: its label, made printable. Where modules share a label, all but the heaviest have their module added. NULL
 * for a key on no stack. With `origins_differ`, keys of different origins may read the same. */
text_array shown_names(const struct analysis *analysis, bool origins_differ);
