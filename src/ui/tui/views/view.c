#include "ui/tui/views/view.h"

enum {
    WHEEL_LINES = 3,
};

bool view_move(struct view *view, const struct browser *browser, enum action action) {
    return view->type->move ? view->type->move(view, browser, action) : scroll_act(view->scroll, action);
}

void view_turn_wheel(struct view *view, const struct browser *browser, bool down) {
    if (view->type->move)
        view->type->move(view, browser, down ? ACTION_DOWN : ACTION_UP);
    else
        scroll_by(view->scroll, down ? WHEEL_LINES : -WHEEL_LINES);
}
