#include "ui/tui/actions/loop.h"

#include "core/base/clock.h"
#include "ui/tui/actions/commands.h"
#include "ui/tui/actions/filters.h"
#include "ui/tui/actions/saving.h"
#include "ui/tui/frame/frame.h"
#include "ui/tui/screen/terminal.h"
#include "ui/tui/views/activity.h"

enum {
    WHEEL_LINES = 3,
};

/* Keys that have piled up are all acted on before the next frame, but not for longer than this. */
#define BATCH_TIME (100 * MILLISECOND)

static void turn_wheel(struct browser *browser, bool down) {
    struct view *view = browser_view(browser);
    if (!view->scroll) {
        commands_act(browser, down ? ACTION_DOWN : ACTION_UP);
        return;
    }
    scroll_by(view->scroll, down ? WHEEL_LINES : -WHEEL_LINES);
    if (view->type->moved)
        view->type->moved(view, browser);
}

static void press_button(struct browser *browser, int x, int y) {
    struct layout *layout = &browser->layout;
    layout->drag_from = area_holds(layout->strip, x, y) ? x - layout->strip.x + 1 : 0;
    for (enum tab tab = 0; tab < TAB_COUNT; tab++)
        if (area_holds(layout->tabs[tab], x, y)) {
            browser_show_tab(browser, tab);
            return;
        }
    struct view *view = browser_view(browser);
    if (layout->drag_from || (view->type->click && view->type->click(view, browser, x, y)) || !view->scroll)
        return;
    size_t row = scroll_row_at(view->scroll, x, y);
    if (row == SIZE_MAX || view->scroll->no_cursor)
        return;
    if (row == view->scroll->cursor) {
        commands_press(browser, KEYCODE_ENTER);
        return;
    }
    view->scroll->cursor = row;
    if (view->type->moved)
        view->type->moved(view, browser);
}

static void release_button(struct browser *browser, int x) {
    struct layout *layout = &browser->layout;
    int from = layout->drag_from - 1;
    layout->drag_from = 0;
    if (from < 0 || from >= layout->strip.width)
        return;
    int until = GREATER(LESSER(x - layout->strip.x, layout->strip.width - 1), 0);
    size_t count = (size_t)layout->strip.width;
    struct time_span span = browser->summary->chosen.span;
    filters_set_times(browser, activity_column_start(span, (size_t)LESSER(from, until), count),
                      activity_column_start(span, (size_t)GREATER(from, until) + 1, count));
}

static void interrupt(struct browser *browser) {
    if (!browser->prompt.handler)
        saving_quit(browser);
    else
        commands_press(browser, browser->prompt.one_key ? 'n' : KEYCODE_ESCAPE);
}

static void take_input(struct browser *browser, struct input_event input) {
    bool pointing = input.kind >= INPUT_PRESS && input.kind <= INPUT_WHEEL_DOWN;
    if (input.kind == INPUT_RESIZE || (pointing && browser->prompt.handler))
        return;
    if (input.kind != INPUT_RELEASE) {
        free(browser->message);
        browser->message = NULL;
    }
    if (input.kind == INPUT_KEY)
        commands_press(browser, input.key);
    else if (input.kind == INPUT_PRESS)
        press_button(browser, input.x, input.y);
    else if (input.kind == INPUT_RELEASE)
        release_button(browser, input.x);
    else if (pointing)
        turn_wheel(browser, input.kind == INPUT_WHEEL_DOWN);
    else if (input.kind == INPUT_INTERRUPT)
        interrupt(browser);
    else
        browser->quitting = true;
}

static void draw(struct browser *browser) {
    uint64_t start = clock_now();
    struct view *view;
    do
        frame_draw(browser, view = browser_view(browser));
    while (view->generation != browser->generation);
    browser->drawing_time = clock_now() - start;
}

static bool has_view(const struct browser *browser) {
    return browser->stack.count || browser->tabs[browser->tab];
}

void loop_turn(struct browser *browser, int milliseconds) {
    draw(browser);
    canvas_show();
    struct input_event input = terminal_read();
    if (input.kind == INPUT_NONE) {
        terminal_wait(-1, milliseconds);
        input = terminal_read();
    }
    for (uint64_t start = clock_now(); input.kind != INPUT_NONE; input = terminal_read()) {
        take_input(browser, input);
        browser_sweep(browser);
        if (browser->quitting || !has_view(browser) || browser->inner || browser->turns_to_peer ||
            clock_now() > start + BATCH_TIME)
            return;
        /* Views learn their size and layout by drawing, so the next key needs that done, though not sent. */
        draw(browser);
    }
}
