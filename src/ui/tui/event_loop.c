#include "ui/tui/event_loop.h"

#include "ui/tui/screen/pen.h"

bool event_loop_read(struct event_loop *loop) {
    struct input_event input = terminal_read();
    if (input.kind == INPUT_NONE)
        return false;
    ARRAY_PUSH(loop->typed, input);
    event_loop_owe_frame(loop, loop->shows_preview ? 0 : GRACE_TIME);
    return true;
}

void event_loop_drop(struct event_loop *loop, size_t count) {
    loop->typed.count -= count;
    if (count)
        memmove(loop->typed.items, loop->typed.items + count, loop->typed.count * sizeof *loop->typed.items);
}

void event_loop_owe_frame(struct event_loop *loop, uint64_t time) {
    uint64_t now = clock_now();
    if (!loop->frame_due)
        loop->late_since = now;
    if (!loop->frame_due || now + time < loop->frame_due)
        loop->frame_due = now + time;
}

void event_loop_show(struct event_loop *loop) {
    canvas_show();
    loop->frame_due = 0;
    loop->shows_preview = false;
}
