/* Writes a flame graph as one SVG file with no outside reference. It is a whole picture without its script, which adds
 * zooming and searching. The profile's names are only ever its text, never part of the script. */
#pragma once

#include "core/query/diff.h"

#include <stdio.h>

/* svg_format writes the graph of one analysis. This writes that of a comparison. */
bool svg_write_diff(const struct diff *diff, enum diff_measure measure, const char *title, FILE *out,
                    struct error *error);
