/* The list of costs, as text and as JSON. */
#pragma once

#include "core/query/health.h"
#include "ui/text/report_rows.h"

#include <stdio.h>

void report_print(const struct analysis *analysis, const struct health *health, const struct report_style *style,
                  FILE *out);
void report_print_json(const struct analysis *analysis, const struct health *health, const struct report_style *style,
                       FILE *out);
