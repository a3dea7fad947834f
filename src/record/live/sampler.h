/* A way of taking samples from running processes. One thread makes every call to it. */
#pragma once

#include "record/live/child.h"
#include "record/live/inspector.h"
#include "record/live/options.h"
#include "record/unwind/unwinder.h"

struct sampling {
    const struct record_options *options;
    struct trace *trace;
    struct unwinder *unwinder;
    struct inspector *inspector;
    struct child *child; /* held, and released by the caller after the start; NULL unless we launch */
    bool stitches_branches;
};

struct sampler {
    /* Adds what has come to the trace, waiting at most this long for it. False once the target has ended. */
    bool (*collect)(struct sampler *sampler, int milliseconds);
    /* Stops sampling, adds the last of it, leaves the target as it was found, and frees the sampler. */
    void (*finish)(struct sampler *sampler);
};

/* Adds the events, facts and notices to the trace. NULL on failure. */
struct sampler *sampler_start(const struct sampling *sampling, struct error *error);
