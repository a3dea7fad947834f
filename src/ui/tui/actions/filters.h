/* The actions that narrow or reshape the query, and undoing them. */
#pragma once

#include "ui/tui/state.h"

/* False if it is not one of CONTEXT_FILTER's. */
bool filters_act(struct browser *browser, enum action action);
/* False if there is nothing to undo. */
bool filters_undo(struct browser *browser);

/* Each of these is one step to undo. An `until` of 0 is no end. */
void filters_set_times(struct browser *browser, uint64_t from, uint64_t until);
void filters_set_recent(struct browser *browser, uint64_t nanoseconds);
/* Counts only this thread, or all for NULL; with `alongside`, adds it to the chosen ones or takes it out. */
void filters_choose_thread(struct browser *browser, const struct thread_row *chosen, bool alongside);

static inline bool filters_choose_threads(const struct query *query) {
    return query->filter.tids.count || query->filter.thread_names.count;
}
