/* The input that has been read but not acted on, and the frames that it is owed. The browsers of one run share it. */
#pragma once

#include "core/base/array.h"
#include "core/base/clock.h"
#include "ui/tui/job.h"
#include "ui/tui/screen/terminal.h"

/* How long an input may wait for its real frame, before it gets a preview. */
#define GRACE_TIME (4 * MILLISECOND)
/* How long the screen is out of date before it shows progress. */
#define PROGRESS_TIME (100 * MILLISECOND)

struct browser;

struct event_loop {
    struct browser *front; /* the one on the screen. Without one, jobs run on the caller's thread */
    /* Runs a job, and answers input until it is done. False if it was cancelled, perhaps before it began. */
    bool (*attend)(struct event_loop *loop, struct job *job);

    ARRAY(struct input_event) typed;
    key_code key;      /* that is being acted on, or 0 */
    bool is_answering; /* that key has gone to a prompt other than the search's */

    uint64_t frame_due;  /* 0 while the screen is up to date */
    uint64_t late_since; /* when it last was */
    bool shows_preview;
};

/* Queues the terminal's next input, and owes it a frame. False if there is none. */
bool event_loop_read(struct event_loop *loop);
/* Takes inputs off the front of the queue. */
void event_loop_drop(struct event_loop *loop, size_t count);
/* Some frame is to be shown within this time. */
void event_loop_owe_frame(struct event_loop *loop, uint64_t time);
/* Shows the frame that has been drawn, which is up to date. */
void event_loop_show(struct event_loop *loop);
