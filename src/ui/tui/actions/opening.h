/* Gives the browser its profile, from files or a session, and its first query and views. */
#pragma once

#include "ui/tui/state.h"

/* After a failure of either, the browser is as it was. */
bool opening_load(struct browser *browser, char *const *files, size_t count, struct error *error);
/* NULL follows standard input. `record` must outlive the browser. */
bool opening_start(struct browser *browser, const struct record_options *record, struct error *error);
