/* The first step of template_simplify, which merging needs alone. */
#pragma once

/* Without inline namespaces, ABI tags, and spaces between closing brackets. The caller frees it. */
char *simplify_spelling(const char *name);
/* As a programmer writes it: std::string, no default allocators, comparators or deleters, no ABI tags. */
char *template_simplify(const char *name);
