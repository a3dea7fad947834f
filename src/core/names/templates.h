/* Shorter forms of C++ and Rust template names. The caller frees each result. */
#pragma once

#include "core/base/array.h"
#include "core/names/simplify.h"

enum template_style {
    TEMPLATES_FULL,
    TEMPLATES_SHORT,
    TEMPLATES_MERGE,
};

/* Simplified, with the arguments of arguments folded: fold<48, std::vector<…>>. */
char *template_shorten(const char *name);
/* With every argument list folded, so that all instantiations read the same: fold<…>. */
char *template_merge(const char *name);
/* Whole if it fits in `cells`. Else simplified, then folded from the inside out, then without its leading scopes: the
 * function's own name is the last thing to go. */
char *template_fit(const char *name, size_t cells);
/* Whole, as lines indented by template argument. A list that fits in `cells` stays on one line. */
text_array template_indent(const char *name, size_t cells);
