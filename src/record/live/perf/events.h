/* The perf events that are open on the target: one for each requested event, processor and thread. */
#pragma once

#include "record/live/perf/cores.h"
#include "record/live/perf/request.h"
#include "record/live/perf/rings.h"
#include "record/live/sampler.h"

/* The caller fills in the first four, and zeros the rest. */
struct events {
    const struct sampling *sampling;
    const struct request *request;
    const struct rings *rings;
    struct perf_decoder *decoder;

    struct cores cores;
    char *cgroup;        /* its folder, or NULL */
    bool may_have_twins; /* a thread that started while we attached may have both an inherited event and its own */
    ARRAY(int) descriptors;
    size_t ended; /* how many from the start are known to have lost their threads */
    struct map opened_threads;
};

/* They count from now on, or from a launched command's exec. Whether it succeeds or not, they are to be closed. */
bool events_open(struct events *events, struct error *error);
void events_close(struct events *events);

/* An event hangs up when its thread, and all that inherited from it, have ended. -1 once all have. */
int events_first_living(struct events *events);
/* Returns how many records were lost in all, where the kernel counts that. */
uint64_t events_disable(struct events *events);
