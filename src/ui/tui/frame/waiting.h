/* What stands in place of the rows while there are none to show. */
#pragma once

#include "ui/tui/state.h"

/* `escape` says what Esc does, or is NULL. */
void waiting_draw(const struct canvas *canvas, struct area area, const struct job_status *status, const char *escape);

/* The same on the whole screen, while a session starts or ends. It takes the keys that are typed meanwhile. */
struct waiting {
    struct browser *browser;
    struct browser *front; /* the event loop's, before */
    uint64_t due;          /* the time of the next frame */
};

struct waiting waiting_begin(struct browser *browser);
void waiting_end(struct waiting *waiting);
/* May be called very often. False if the user will not wait. */
bool waiting_show(struct waiting *waiting, const char *doing, const char *escape);
