/* Keys and their names, apart from any terminal library. */
#pragma once

#include "core/base/memory.h"

/* A Unicode character, a control character, or one of the constants below. 0 is no key. */
typedef uint32_t key_code;

#define KEYCODE_CONTROL(letter) ((key_code)(letter)&0x1f)

enum {
    KEYCODE_TAB = '\t',
    KEYCODE_ENTER = '\n',
    KEYCODE_ESCAPE = 0x1b,
    KEYCODE_BACKSPACE = 0x7f,
    KEYCODE_UP = 0x110000,
    KEYCODE_DOWN,
    KEYCODE_LEFT,
    KEYCODE_RIGHT,
    KEYCODE_PAGE_UP,
    KEYCODE_PAGE_DOWN,
    KEYCODE_HOME,
    KEYCODE_END,
    KEYCODE_INSERT,
    KEYCODE_DELETE,
    KEYCODE_SHIFT_TAB,
    KEYCODE_F1,
    KEYCODE_F12 = KEYCODE_F1 + 11,
};

struct key_name {
    char text[16];
};

/* 0 if it is no key's name. Only single characters are told apart by case. */
key_code key_parse(const char *name);
struct key_name key_format(key_code key);
