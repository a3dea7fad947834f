/* The target that the command line names, and recording it without the browser. */
#pragma once

#include "ui/cli/invocation.h"

bool recording_has_target(const struct invocation *invocation);
/* Checks the target and the options, and completes the invocation's `record`. */
bool recording_prepare(struct invocation *invocation, struct error *error);
/* For an invocation with a host. */
struct remote *recording_start_remote(const struct invocation *invocation, bool browsed, struct error *error);
/* Records until the target ends or a signal comes, into `output` or `profile`; the other is NULL. SIGINT, SIGTERM,
 * SIGHUP and SIGPIPE stay blocked, so that the caller can still save. */
bool recording_run(struct invocation *invocation, const char *output, struct profile *profile, struct error *error);
