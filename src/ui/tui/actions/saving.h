/* Saving the profile, and not losing a live one on the way out. */
#pragma once

#include "ui/tui/state.h"

/* The file that a live session is to write as it goes, or NULL. */
const char *saving_live_output(const struct browser_request *request);
/* Asks for a path, whose ending chooses the format, and saves there. */
void saving_ask(struct browser *browser);
/* Quits, but first offers to save what is live and unsaved. */
void saving_quit(struct browser *browser);
/* For a hangup or a signal, when nobody can be asked: saves what is live and unsaved. If it did, sets `path`, which the
 * caller frees. */
bool saving_rescue(struct browser *browser, char **path, struct error *error);
/* Whether the process could just end: the profile is a file's or another tuiprof's, and nothing is being written. */
bool saving_has_nothing_to_lose(const struct browser *browser);
