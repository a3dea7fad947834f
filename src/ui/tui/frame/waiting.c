#include "ui/tui/frame/waiting.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "ui/tui/screen/terminal.h"

#define FRAME_TIME (50 * MILLISECOND)

static void draw(struct browser *browser, const char *doing, uint64_t done, uint64_t total, const char *escape) {
    struct area screen = canvas_begin(&browser->canvas);
    int width = LESSER(GREATER(pen_width(doing), 50), screen.width);
    struct area box = {(screen.width - width) / 2, GREATER(screen.height / 2 - 2, 0), width, 4};
    struct pen pen = pen_line(&browser->canvas, box, 0, ROLE_TEXT);
    pen_clipped(&pen, ROLE_HEADING, doing);
    pen = pen_line(&browser->canvas, box, 1, ROLE_TEXT);
    if (total) {
        double fraction = (double)LESSER(done, total) / (double)total;
        struct pen figure = pen_take_right(&pen, 5);
        pen_format(&figure, ROLE_TEXT, "%4d%%", (int)(100 * fraction));
        pen_repeat(&pen, ROLE_ACTIVITY, "█", (int)(fraction * pen_room(&pen)));
    } else {
        pen_repeat(&pen, ROLE_GUIDE, "─", (int)(clock_now() / FRAME_TIME % (uint64_t)GREATER(width, 1)));
        pen_text(&pen, ROLE_ACTIVITY, "●");
    }
    pen_repeat(&pen, ROLE_GUIDE, "─", pen_room(&pen));
    pen = pen_line(&browser->canvas, box, 3, ROLE_TEXT);
    pen_text(&pen, ROLE_KEY, "Esc");
    pen_format(&pen, ROLE_DIM, " %s", escape);
    canvas_show();
}

bool waiting_show(struct browser *browser, const char *doing, uint64_t done, uint64_t total, const char *escape) {
    uint64_t now = clock_now();
    if (now < browser->waiting_due)
        return true;
    browser->waiting_due = now + FRAME_TIME;
    terminal_wait(-1, 0);
    for (struct input_event input; (input = terminal_read()).kind != INPUT_NONE;) {
        if (input.kind == INPUT_INTERRUPT || input.kind == INPUT_TERMINATE ||
            (input.kind == INPUT_KEY &&
             (input.key == KEYCODE_ESCAPE || keymap_holds(&browser->settings.keymap, ACTION_QUIT, input.key)))) {
            browser->waiting_due = 0;
            return false;
        }
    }
    draw(browser, doing, done, total, escape);
    return true;
}

static bool report(void *context, const char *doing, uint64_t done, uint64_t total) {
    return waiting_show(context, doing, done, total,
                        text_starts_with(doing, PROGRESS_DOWNLOADING) ? "goes on without it" : "cancels");
}

struct progress waiting_progress(struct browser *browser) {
    /* What is over in a blink needs no screen. */
    browser->waiting_due = clock_now() + 2 * FRAME_TIME;
    return (struct progress){report, browser};
}
