/* What a session is asked to do, and how far it is. */
#pragma once

#include "core/base/error.h"
#include "record/formats/load_options.h"
#include "record/sampler/options.h"
#include "record/session/remote.h"

struct session_options {
    const struct record_options *record; /* NULL to follow a perf.data, or our own chunks, on standard input */
    const struct load_options *load;
    const char *output;    /* the file to append to as it goes, or NULL */
    struct remote *remote; /* what feeds standard input, or NULL */
    bool absorbed;         /* session_absorb will be given a profile */
    bool browsed;          /* the same, and a launched command gets a terminal of its own */
};

enum session_state {
    SESSION_RUNNING,
    SESSION_TARGET_EXITED, /* or the pipe ended */
    SESSION_STOPPED,       /* by session_stop, or by the duration */
    SESSION_FAILED,
};

struct session_status {
    enum session_state state;
    bool settled;      /* it is over, and everything is written and handed over for one last session_absorb */
    bool is_backed_up; /* the queue for session_absorb is full */
    bool is_output_stalled, has_lost_reader;
    bool is_saved_stream; /* its source is our own chunks */
    bool is_replay;       /* and they seem to come from a file, so they are kept whole */
    const char *output;   /* once it has settled: where the whole recording is, or NULL. The session owns it. */
    bool launched;        /* the target is our child */
    int exit_status;      /* a launched command's, as a shell gives it; -1 until it ends */
    size_t runs;          /* of a repeated command, that have ended */
    double seconds;
    uint64_t samples, truncated, lost, throttled, bytes_written;
    char symbolizing[160]; /* what the symbolizer is busy with, as "Reading libfoo.so"; or "" */
    char advice[256];      /* METADATA_ADVICE, or "" */
    struct error failure;  /* for SESSION_FAILED */
};
