#include "ui/tui/actions/loop.h"

#include "ui/tui/actions/commands.h"
#include "ui/tui/actions/filters.h"
#include "ui/tui/actions/live.h"
#include "ui/tui/actions/saving.h"
#include "ui/tui/actions/typeahead.h"
#include "ui/tui/frame/frame.h"
#include "ui/tui/screen/terminal.h"
#include "ui/tui/views/activity.h"

static void turn_wheel(struct browser *browser, bool down) {
    struct view *view = browser_view(browser);
    view_turn_wheel(view, browser, down);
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
    if (layout->drag_from || (view->type->click && view->type->click(view, browser, x, y)))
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
    if (input.kind != INPUT_RELEASE)
        browser_forget_message(browser);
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

bool loop_draw(struct browser *browser, enum job_kind kind) {
    do {
        if (!browser_catch_up(browser, kind))
            return false;
        live_follow_summary(browser);
        if (browser->peer) {
            browser->peer->canvas = browser->canvas;
            browser->peer->settings = browser->settings;
            browser_view(browser->peer);
        }
        frame_draw(browser, browser_view(browser));
    } while (browser_top(browser)->generation != browser->generation);
    return true;
}

static bool has_input(struct event_loop *loop) {
    return loop->typed.count || event_loop_read(loop);
}

/* Views learn their size and layout by drawing, so each input needs that done first, though not always sent. */
void loop_turn(struct browser *browser, int milliseconds) {
    struct event_loop *loop = browser->loop;
    loop->front = browser;
    live_refresh(browser);
    bool is_drawn = loop_draw(browser, JOB_QUERY);
    live_schedule(browser);
    if (is_drawn && has_input(loop)) {
        typeahead_answer(loop);
    } else if (is_drawn) {
        event_loop_show(loop);
        terminal_wait(-1, milliseconds < 0 ? live_wait(browser) : milliseconds);
    }
    if (!has_input(loop))
        return;
    struct input_event input = loop->typed.items[0];
    event_loop_drop(loop, 1);
    loop->key = input.key;
    loop->is_answering = browser->prompt.handler && !browser->prompt.is_search;
    take_input(browser, input);
    loop->key = 0;
    loop->is_answering = false;
    browser_sweep(browser);
}
