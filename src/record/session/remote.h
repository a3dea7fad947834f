/* A recorder on another machine, started through the user's own ssh. Its recording becomes our standard input. */
#pragma once

#include "core/base/array.h"
#include "core/base/error.h"

struct console;
struct remote;

/* Runs `tuiprof record` there with these arguments, and waits until it samples; until then, ssh has the terminal for
 * its questions. If `browsed`, what it prints later is kept from the screen. NULL on failure. */
struct remote *remote_start(const char *host, const text_array *arguments, bool browsed, struct error *error);
/* Closes standard input, which ends the recorder, and frees it. Returns ssh's exit status, or 0 if that
 * had to be killed. */
int remote_finish(struct remote *remote);

/* For messages: "the stream from HOST". */
const char *remote_name(const struct remote *remote);
/* What it has printed. NULL unless browsed. */
struct console *remote_console(const struct remote *remote);
