/* Keys and mouse reports that arrive together are each read, in their order. */
#include "ui/tui/screen/input.h"
#include "core/base/buffer.h"
#include "support/support.h"

#include <curses.h>
#include <unistd.h>

TestSuite(browser_input, .timeout = 120);

typedef ARRAY(struct input_event) input_events;

static void add_input(uint64_t *seed, struct buffer *bytes, input_events *wanted) {
    static const struct {
        int button;
        bool is_release;
        enum input_kind kind;
    } reports[] = {{0, false, INPUT_PRESS},       {0, true, INPUT_RELEASE}, {64, false, INPUT_WHEEL_UP},
                   {65, false, INPUT_WHEEL_DOWN}, {1, false, INPUT_RESIZE}, {2, false, INPUT_RESIZE},
                   {66, false, INPUT_RESIZE}};
    size_t at = random_below(seed, COUNT_OF(reports) + 2);
    if (at >= COUNT_OF(reports)) {
        buffer_add_text(bytes, at % 2 ? "M" : "\033[B");
        ARRAY_PUSH(*wanted, {INPUT_KEY, at % 2 ? 'M' : KEYCODE_DOWN});
        return;
    }
    bool is_sgr = random_below(seed, 2);
    int modifiers = 4 * (int)random_below(seed, 8);
    int x = (int)random_below(seed, is_sgr ? 1000 : 223);
    int y = (int)random_below(seed, 223);
    if (is_sgr)
        buffer_format(bytes, "\033[<%d;%d;%d%c", reports[at].button + modifiers, x + 1, y + 1,
                      reports[at].is_release ? 'm' : 'M');
    else
        buffer_format(bytes, "\033[M%c%c%c", ' ' + (reports[at].is_release ? 3 : reports[at].button) + modifiers,
                      '!' + x, '!' + y);
    ARRAY_PUSH(*wanted, {reports[at].kind, 0, x, y});
}

static void expect_bursts_whole(const char *terminal_type) {
    int ends[2];
    cr_assert(pipe(ends) == 0);
    cr_assert(newterm(terminal_type, fopen("/dev/null", "we"), fdopen(ends[0], "r")));
    meta(stdscr, true); /* eight bits, as a terminal has them */
    input_start(true);
    uint64_t seed = 1;
    for (int burst = 0; burst < 200; burst++) {
        SCOPED(buffer_free) struct buffer bytes = {0};
        input_events wanted = {0};
        for (int left = 1 + burst % 40; left; left--)
            add_input(&seed, &bytes, &wanted);
        cr_assert(write(ends[1], bytes.items, bytes.count) == (ssize_t)bytes.count);
        ARRAY_EACH (event, wanted) {
            struct input_event got = input_read();
            if (got.kind != event->kind || got.key != event->key || got.x != event->x || got.y != event->y)
                cr_assert_fail("event %td of burst %d, at %d,%d", event - wanted.items, burst, event->x, event->y);
        }
        cr_assert_eq(input_read().kind, INPUT_NONE);
        ARRAY_FREE(wanted);
    }
    cr_assert(write(ends[1], "\033[<0;1", 6) == 6);
    cr_assert_eq(input_read().kind, INPUT_RESIZE, "a report that breaks off is no click");
}

Test(browser_input, where_curses_expects_sgr_reports) {
    expect_bursts_whole("xterm-256color");
}

Test(browser_input, where_curses_expects_x10_reports) {
    expect_bursts_whole("screen");
}
