/* How long work tells its caller how far it is, and learns that it is to stop. */
#pragma once

#include "core/base/memory.h"

/* How `doing` starts for the one kind of work that is merely skipped when it is cancelled. */
#define PROGRESS_DOWNLOADING "Downloading"

struct progress {
    /* Called often, on the caller's thread. `total` is 0 if unknown. Returning false cancels the work. */
    bool (*report)(void *context, const char *doing, uint64_t done, uint64_t total);
    void *context;
};

static inline bool progress_report(const struct progress *progress, const char *doing, uint64_t done, uint64_t total) {
    return !progress->report || progress->report(progress->context, doing, done, total);
}
