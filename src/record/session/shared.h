/* What a session's threads share. The recorder's thread and the symbolizer's each own a profile, of which they fill one
 * half, and pass on its new rows as sections: to each other, to the file and to the caller. */
#pragma once

#include "record/formats/native/sections.h"
#include "record/sampler/launch/child.h"
#include "record/sampler/launch/console.h"
#include "record/session/status.h"
#include "record/session/writer.h"
#include "record/symbolize/symbolizer.h"

#include <pthread.h>

struct session {
    struct session_options options;
    struct binaries *binaries;
    struct writer *writer; /* NULL without an output */
    struct child child;
    struct child_setup child_setup;
    struct console *console;
    pthread_t recorder, symbolizer;
    int news; /* an eventfd */
    atomic_bool stopping, wants_waits, cancel_downloads;
    atomic_bool is_abandoned;  /* nobody will read any more symbols */
    _Atomic uint64_t patience; /* with a stalled output */

    pthread_mutex_t lock; /* over what follows */
    pthread_cond_t changed;
    bool started;
    bool trace_is_complete, symbols_are_complete;
    struct session_status status;
    int failed_run_status; /* of a repeated command; or 0 */
    text_array notices;
    struct buffer for_symbolizer, for_caller;
    struct symbolizer *idle_symbolizer; /* while its thread waits for work, which only the recorder gives; else NULL */
    struct thread_extent retired;       /* of those passed on: how many no later section will refer to */

    /* The caller's alone. */
    struct section_reader absorbed;
    struct thread_extent retired_when_absorbed;
};

void *session_run_recorder(void *context);
void *session_run_symbolizer(void *context);

/* Call these with the lock held. */
void session_pass_on(struct session *session, const struct buffer *sections);
/* Passes on the trace's notices from `first` on. */
void session_tell(struct session *session, const struct trace *trace, size_t first);
void session_announce(struct session *session);
bool session_is_backed_up(const struct session *session);
/* Leaves the queue empty, and the caller with its contents to free. */
struct buffer queue_take(struct buffer *queue);
