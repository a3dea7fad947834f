/* The frame that stands while the browser is behind its input. It shows the rows that the views have, marked as out of
 * date, as the keys typed ahead would leave them: moving, the help and prompts take effect, and other keys are listed.
 * It changes nothing, since the browser acts on all those keys later. */
#pragma once

#include "ui/tui/state.h"

/* What the keys typed ahead ask of the job. */
struct preview_outcome {
    bool quits;    /* and no key before that saves anything */
    size_t escape; /* how many inputs lead up to an Esc that has nothing else to close, with it; or 0 */
};

/* Draws and shows it, for the browser in front. `job` may be NULL. */
struct preview_outcome preview_show(const struct event_loop *loop, struct job *job);
