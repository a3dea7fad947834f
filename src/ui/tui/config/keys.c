#include "ui/tui/config/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <wchar.h>

/* A key's first name is the one shown. */
static const struct {
    const char *name;
    key_code key;
} named_keys[] = {
    {"Up", KEYCODE_UP},
    {"Down", KEYCODE_DOWN},
    {"Left", KEYCODE_LEFT},
    {"Right", KEYCODE_RIGHT},
    {"PgUp", KEYCODE_PAGE_UP},
    {"PageUp", KEYCODE_PAGE_UP},
    {"PgDn", KEYCODE_PAGE_DOWN},
    {"PageDown", KEYCODE_PAGE_DOWN},
    {"Home", KEYCODE_HOME},
    {"End", KEYCODE_END},
    {"Insert", KEYCODE_INSERT},
    {"Delete", KEYCODE_DELETE},
    {"Tab", KEYCODE_TAB},
    {"Shift-Tab", KEYCODE_SHIFT_TAB},
    {"Shift+Tab", KEYCODE_SHIFT_TAB},
    {"Enter", KEYCODE_ENTER},
    {"Return", KEYCODE_ENTER},
    {"Esc", KEYCODE_ESCAPE},
    {"Escape", KEYCODE_ESCAPE},
    {"Backspace", KEYCODE_BACKSPACE},
    {"Space", ' '},
    {"Comma", ','},
    {"Semicolon", ';'},
    {"Hash", '#'},
};

static key_code parse_control(const char *name) {
    static const char *const prefixes[] = {"Ctrl-", "Ctrl+", "C-", "^"};
    for (size_t at = 0; at < COUNT_OF(prefixes); at++) {
        size_t length = strlen(prefixes[at]);
        if (strncasecmp(name, prefixes[at], length) != 0 || !isalpha((unsigned char)name[length]) || name[length + 1])
            continue;
        /* The terminal takes these for itself, or sends them for other keys. */
        return strchr("chijmqsz", tolower((unsigned char)name[length])) ? 0 : KEYCODE_CONTROL(name[length]);
    }
    return 0;
}

key_code key_parse(const char *name) {
    wchar_t wide;
    if (*name && mbrtowc(&wide, name, strlen(name), &(mbstate_t){0}) == strlen(name))
        return (key_code)wide;
    for (size_t at = 0; at < COUNT_OF(named_keys); at++)
        if (strcasecmp(name, named_keys[at].name) == 0)
            return named_keys[at].key;
    for (key_code key = KEYCODE_F1; key <= KEYCODE_F12; key++)
        if (strcasecmp(name, key_format(key).text) == 0)
            return key;
    return parse_control(name);
}

struct key_name key_format(key_code key) {
    struct key_name name = {""};
    for (size_t at = 0; at < COUNT_OF(named_keys); at++)
        if (named_keys[at].key == key) {
            snprintf(name.text, sizeof name.text, "%s", named_keys[at].name);
            return name;
        }
    if (key >= KEYCODE_F1)
        snprintf(name.text, sizeof name.text, "F%u", key - KEYCODE_F1 + 1);
    else if (key < ' ')
        snprintf(name.text, sizeof name.text, "Ctrl-%c", (char)(key + '@'));
    else
        snprintf(name.text, sizeof name.text, "%lc", (wint_t)key);
    return name;
}
