#include "ui/tui/frame/waiting.h"

#include <stdio.h>

#define FRAME_TIME (50 * MILLISECOND)

void waiting_draw(const struct canvas *canvas, struct area area, const struct job_status *status, const char *escape) {
    int width = LESSER(GREATER(pen_width(status->doing), 50), area.width);
    struct area box = {(area.width - width) / 2, area.y + GREATER(area.height / 2 - 2, 0), width,
                       LESSER(area.height, 4)};
    struct pen pen = pen_line(canvas, box, 0, ROLE_TEXT);
    pen_clipped(&pen, ROLE_HEADING, status->doing);
    pen = pen_line(canvas, box, 1, ROLE_TEXT);
    if (status->total) {
        double fraction = (double)LESSER(status->done, status->total) / (double)status->total;
        struct pen figure = pen_take_right(&pen, 5);
        pen_format(&figure, ROLE_TEXT, "%4d%%", (int)(100 * fraction));
        pen_repeat(&pen, ROLE_ACTIVITY, "█", (int)(fraction * pen_room(&pen)));
    } else {
        pen_repeat(&pen, ROLE_GUIDE, "─", (int)(clock_now() / FRAME_TIME % (uint64_t)GREATER(width, 1)));
        pen_text(&pen, ROLE_ACTIVITY, "●");
    }
    pen_repeat(&pen, ROLE_GUIDE, "─", pen_room(&pen));
    if (!escape)
        return;
    pen = pen_line(canvas, box, 3, ROLE_TEXT);
    pen_text(&pen, ROLE_KEY, "Esc");
    pen_format(&pen, ROLE_DIM, " %s", escape);
}

struct waiting waiting_begin(struct browser *browser) {
    /* What is over in a blink needs no screen. */
    struct waiting waiting = {browser, browser->loop->front, clock_now() + 2 * FRAME_TIME};
    browser->loop->front = NULL;
    return waiting;
}

void waiting_end(struct waiting *waiting) {
    waiting->browser->loop->front = waiting->front;
}

bool waiting_show(struct waiting *waiting, const char *doing, const char *escape) {
    const struct browser *browser = waiting->browser;
    struct event_loop *loop = browser->loop;
    if (clock_now() < waiting->due)
        return true;
    waiting->due = clock_now() + FRAME_TIME;
    terminal_wait(-1, 0);
    while (loop->typed.count || event_loop_read(loop)) {
        struct input_event input = loop->typed.items[0];
        event_loop_drop(loop, 1);
        if (input.kind == INPUT_INTERRUPT || input.kind == INPUT_TERMINATE ||
            (input.kind == INPUT_KEY &&
             (input.key == KEYCODE_ESCAPE || keymap_holds(&browser->settings.keymap, ACTION_QUIT, input.key))))
            return false;
    }
    struct job_status status = {0};
    snprintf(status.doing, sizeof status.doing, "%s", doing);
    waiting_draw(&browser->canvas, canvas_begin(&browser->canvas), &status, escape);
    event_loop_show(loop);
    return true;
}
