/* A recording in progress. Threads of its own sample, unwind and symbolize; the caller's thread alone owns the profile,
 * and takes in what is new when it likes. */
#pragma once

#include "core/base/buffer.h"
#include "core/query/query.h"
#include "record/formats/load.h"
#include "record/session/status.h"

struct session;

/* Starts sampling, or fails leaving no child and no file touched. What `options` points to must outlive it. */
struct session *session_start(const struct session_options *options, struct error *error);
/* Stops it if it still runs, and waits for its threads. An attached process runs on; a launched one is ended. */
void session_free(struct session *session);

/* Readable when there is something to absorb or the state has changed; never once it has settled and been absorbed. */
int session_descriptor(const struct session *session);
/* Adds what is new to the profile, which was fresh from profile_init at the first call. True if there was anything.
 * Call it several times a second: while it is not called, the news wait in a queue of bounded size, and beyond that
 * in the recorder's own tables. trace_clear_samples between calls starts afresh. */
bool session_absorb(struct session *session, struct profile *profile);
/* Keeps the absorbed trace within the limits in core/coarsen.h. The chosen threads are not merged with others. */
void session_limit_memory(struct session *session, struct trace *trace, const struct sample_filter *chosen);
struct session_status session_status(struct session *session);
/* The sentences, such as "user space only", that are new since the last call. They are in the trace too. The caller
 * frees them. */
text_array session_take_notices(struct session *session);

/* Goes on as with --wall, under a new event. Where that cannot be, a notice says why, and nothing changes. */
void session_count_waits(struct session *session);
/* Ends the sampling, and returns at once; the status says when all has settled. A launched command runs on. */
void session_stop(struct session *session);
/* At its end it waits for a stalled output for as long as that takes, unless this sets a limit. */
void session_limit_wait(struct session *session, double seconds);
/* Gives up on the downloads of debug information that are under way or waiting. */
void session_cancel_downloads(struct session *session);
/* Sends a signal to a launched command that still runs. */
void session_signal_command(struct session *session, int signal);

/* Replaces `output` with the last megabyte of what a browsed, launched command wrote, raw. Returns the count of all
 * bytes that it wrote so far; with a NULL `output` it only does that. */
uint64_t session_command_output(struct session *session, struct buffer *output);
