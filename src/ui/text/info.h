/* What was recorded, how, and each module's symbol status. */
#pragma once

#include "core/query/analysis.h"

#include <stdio.h>

void info_print(const struct analysis *analysis, FILE *out);
void info_print_json(const struct analysis *analysis, FILE *out);
