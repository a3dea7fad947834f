/* What was recorded, how, and each module's symbol status. */
#pragma once

#include "core/query/health.h"

#include <stdio.h>

void info_print(const struct analysis *analysis, const struct health *health, FILE *out);
void info_print_json(const struct analysis *analysis, const struct health *health, FILE *out);
