/* Answers input while the browser is behind it: each key waits its turn in a queue, and gets a preview at once. */
#pragma once

#include "ui/tui/state.h"

/* For event_loop's `attend`. */
bool typeahead_attend(struct event_loop *loop, struct job *job);
/* Between two queued inputs, if a frame is due: shows the one that is drawn, unless a preview is already further. */
void typeahead_answer(struct event_loop *loop);
