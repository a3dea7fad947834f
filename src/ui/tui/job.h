/* Work that may take long, done on a thread of its own while the browser's answers keys. There is one at a time. */
#pragma once

#include "core/base/progress.h"

#include <pthread.h>
#include <stdatomic.h>

/* What the user can do about it, apart from quitting. */
enum job_kind {
    JOB_REQUEST, /* nothing */
    JOB_QUERY,   /* replace it with a newer one */
    JOB_LOAD,    /* cancel it with Esc, or by quitting */
    JOB_CODE,    /* cancel it with Esc */
    JOB_SAVE,    /* not even quit, until it is done */
};

typedef void job_function(void *context, struct progress progress);

struct job_status {
    char doing[160];
    uint64_t done, total; /* `total` is 0 if unknown */
};

/* The caller fills the first three fields. */
struct job {
    enum job_kind kind;
    job_function *run;
    void *context;

    atomic_bool cancelled, skips_downloads;
    int descriptor; /* readable once it is done */
    pthread_t thread;
    pthread_mutex_t lock;
    struct job_status status;
};

/* False if no thread could be had. Otherwise job_join must follow. */
bool job_start(struct job *job);
/* Whether it is done, or gets so within this time. */
bool job_await(const struct job *job, int milliseconds);
void job_join(struct job *job);
/* Its last report of progress. */
struct job_status job_status(struct job *job);
