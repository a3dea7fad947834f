/* Reads keys and the mouse from curses' screen. */
#pragma once

#include "ui/tui/config/keys.h"

enum input_kind {
    INPUT_NONE,
    INPUT_KEY,
    INPUT_PRESS, /* of the left mouse button */
    INPUT_RELEASE,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
    INPUT_RESIZE,    /* or anything else after which the screen needs drawing */
    INPUT_INTERRUPT, /* Ctrl-C */
    INPUT_TERMINATE, /* a signal to end, or the terminal is gone; it is given again at every call */
};

struct input_event {
    enum input_kind kind;
    key_code key;
    int x, y;
};

void input_start(bool mouse);
/* The next key or mouse event, or INPUT_NONE at once. */
struct input_event input_read(void);
