/* Writes a profile in any supported format. */
#pragma once

#include "core/query/diff.h"

/* Writes the samples that the analysis counts. "-" is standard output. The file has mode 0600 in our own format, and
 * appears whole or not at all. In our own format, an earlier file becomes PATH.old. */
bool save_analysis(const struct analysis *analysis, const char *format_name, const char *path, struct error *error);
/* Writes everything, all events included, in our own format. */
bool save_profile(const struct profile *profile, const char *path, struct error *error);
/* Writes a differential flame graph as SVG, in the same way. */
bool save_diff(const struct diff *diff, enum diff_measure measure, const char *title, const char *path,
               struct error *error);
