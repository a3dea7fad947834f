/* Tells apart names that read the same once they are shortened. */
#pragma once

#include "core/base/array.h"

/* The words of names[which] at which it parts from each of the others, as in "float, 8". For names that differ, so do
 * the results, unless a word is very long. The caller frees it. */
char *names_difference(const char *const *names, size_t count, size_t which);
