/* The wording of rows and source lines, which text and the browser share. */
#pragma once

#include "core/query/query.h"
#include "ui/model/result.h"

/* "Function", "Line", "File" or "Module". */
const char *words_row_title(const struct query *query);
/* "12% running, 3% runnable, 85% blocked"; or "" for zeros. The caller frees it. */
char *words_states(const struct state_costs *costs, struct cost total);
/* What follows a function's name, by its FRAME_ flags: " (inlined)", " (partly inlined)" or "". */
const char *words_inlining(uint8_t frames);
/* "spin.hpp:9", or "" without a line. The caller frees it. */
char *words_place(struct place place);
/* The heading for the weight of one of a heap's events. */
const char *words_amount(const struct event *event);
