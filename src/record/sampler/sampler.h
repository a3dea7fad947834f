/* A way of taking samples from running processes. One thread makes every call to it. */
#pragma once

#include "record/process/inspector.h"
#include "record/sampler/launch/child.h"
#include "record/sampler/options.h"
#include "record/unwind/unwinder.h"

struct sampling {
    const struct record_options *options;
    struct trace *trace;
    struct unwinder *unwinder;
    struct inspector *inspector;
    struct child *child; /* held, and released by the caller after the start; NULL unless we launch */
    bool stitches_branches;
};

/* Not so when a second sampler takes over a launched command, and is given its processes. */
static inline bool sampling_awaits_exec(const struct sampling *sampling) {
    return sampling->child && !sampling->options->pids.count;
}

/* What a sampler's first event is meant to cover, and what it is known to miss. */
struct sampler_reach {
    bool excludes_user, excludes_kernel; /* as the user asked */
    bool kernel_is_refused;
    bool measures_cpu;      /* it is a clock, or cycles */
    const char *blind_spot; /* where else time may have gone, and the remedy */
};

struct sampler {
    /* Adds what has come to the trace, waiting at most this long for it. False once the target has ended. */
    bool (*collect)(struct sampler *sampler, int milliseconds);
    /* Stops sampling, adds the last of it, and leaves the target as it was found. */
    void (*finish)(struct sampler *sampler);
    void (*free)(struct sampler *sampler);
    /* The kernel's own count of the first event so far. NULL where there is none. */
    uint64_t (*count)(struct sampler *sampler);
    struct sampler_reach reach;
    /* Called once before the first `collect`, when nothing slow is left to do. It may be NULL. */
    void (*begin)(struct sampler *sampler);
};
