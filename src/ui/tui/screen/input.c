#include "ui/tui/screen/input.h"

#include "core/base/memory.h"

#include <curses.h>

enum {
    ESCAPE_MILLISECONDS = 25,
    REPORT_MILLISECONDS = 500, /* for the rest of a mouse report that the network has split */
    /* How the two kinds of mouse report begin. Curses numbers a terminal's further keys from KEY_MAX. */
    KEY_SGR_REPORT = KEY_MAX + 10000,
    KEY_X10_REPORT,
};

/* From "Mouse Tracking" in xterm's control sequences. */
enum {
    LEFT_BUTTON = 0,
    X10_RELEASE = 3, /* of any button */
    WHEEL_UP = 64,
    WHEEL_DOWN = 65,
    MODIFIER_BITS = 4 | 8 | 16,
    X10_OFFSET = 32,
};

/* Over SSH or in a multiplexer, $TERM often describes other keys than the terminal sends. */
static void define_common_keys(void) {
    static const struct {
        const char *sequence;
        int key;
    } common[] = {
        {"\033[A", KEY_UP},    {"\033[B", KEY_DOWN}, {"\033[C", KEY_RIGHT},  {"\033[D", KEY_LEFT},
        {"\033[H", KEY_HOME},  {"\033[F", KEY_END},  {"\033OH", KEY_HOME},   {"\033OF", KEY_END},
        {"\033[1~", KEY_HOME}, {"\033[4~", KEY_END}, {"\033[5~", KEY_PPAGE}, {"\033[6~", KEY_NPAGE},
        {"\033[Z", KEY_BTAB},
    };
    for (size_t at = 0; at < COUNT_OF(common); at++)
        if (key_defined(common[at].sequence) == 0)
            define_key(common[at].sequence, common[at].key);
}

/* Curses turns the reports on and off, but we read them. It would keep only the last of those that arrive together, as
 * a quick click's do, and after a button that is not in the mask it would block until the next key. */
static void start_mouse(void) {
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED, NULL);
    mouseinterval(0);
    define_key(NULL, KEY_MOUSE);
    define_key("\033[<", KEY_SGR_REPORT);
    define_key("\033[M", KEY_X10_REPORT);
}

void input_start(bool mouse) {
    keypad(stdscr, true);
    nodelay(stdscr, true);
    typeahead(-1);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_MILLISECONDS);
    define_common_keys();
    if (mouse)
        start_mouse();
}

/* On the Linux console, curses has the mouse from gpm. */
static struct input_event read_gpm_event(void) {
    MEVENT mouse;
    if (getmouse(&mouse) != OK)
        return (struct input_event){INPUT_RESIZE};
    struct input_event event = {INPUT_RESIZE, 0, mouse.x, mouse.y};
    if (mouse.bstate & BUTTON1_PRESSED)
        event.kind = INPUT_PRESS;
    else if (mouse.bstate & BUTTON1_RELEASED)
        event.kind = INPUT_RELEASE;
    return event;
}

static int read_report_byte(void) {
    timeout(REPORT_MILLISECONDS);
    int byte = getch();
    nodelay(stdscr, true);
    return byte == KEY_BACKSPACE ? 0x7f : byte;
}

/* A report counts cells from 1. */
static struct input_event event_of_report(int button, int column, int line, bool is_release) {
    struct input_event event = {INPUT_RESIZE, 0, column - 1, line - 1};
    button &= ~MODIFIER_BITS;
    if (button == LEFT_BUTTON || button == X10_RELEASE)
        event.kind = is_release || button == X10_RELEASE ? INPUT_RELEASE : INPUT_PRESS;
    else if ((button == WHEEL_UP || button == WHEEL_DOWN) && !is_release)
        event.kind = button == WHEEL_UP ? INPUT_WHEEL_UP : INPUT_WHEEL_DOWN;
    return event;
}

/* Such as "0;12;5M", or with "m" for a release. */
static struct input_event read_sgr_report(void) {
    int fields[3] = {0};
    int byte = ';';
    for (size_t at = 0; at < COUNT_OF(fields) && byte == ';'; at++)
        while ((byte = read_report_byte()) >= '0' && byte <= '9')
            fields[at] = LESSER(10 * fields[at] + byte - '0', INT16_MAX);
    if (byte != 'M' && byte != 'm')
        return (struct input_event){INPUT_RESIZE};
    return event_of_report(fields[0], fields[1], fields[2], byte == 'm');
}

/* A byte for each field. */
static struct input_event read_x10_report(void) {
    int fields[3];
    for (size_t at = 0; at < COUNT_OF(fields); at++) {
        int byte = read_report_byte();
        if (byte == ERR)
            return (struct input_event){INPUT_RESIZE};
        fields[at] = byte - X10_OFFSET;
    }
    return event_of_report(fields[0], fields[1], fields[2], false);
}

static key_code special_key(wint_t code) {
    static const struct {
        wint_t code;
        key_code key;
    } known[] = {
        {KEY_UP, KEYCODE_UP},
        {KEY_DOWN, KEYCODE_DOWN},
        {KEY_LEFT, KEYCODE_LEFT},
        {KEY_RIGHT, KEYCODE_RIGHT},
        {KEY_PPAGE, KEYCODE_PAGE_UP},
        {KEY_NPAGE, KEYCODE_PAGE_DOWN},
        {KEY_HOME, KEYCODE_HOME},
        {KEY_END, KEYCODE_END},
        {KEY_IC, KEYCODE_INSERT},
        {KEY_DC, KEYCODE_DELETE},
        {KEY_BTAB, KEYCODE_SHIFT_TAB},
        {KEY_ENTER, KEYCODE_ENTER},
        {KEY_BACKSPACE, KEYCODE_BACKSPACE},
    };
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (known[at].code == code)
            return known[at].key;
    return code >= KEY_F(1) && code <= KEY_F(12) ? KEYCODE_F1 + code - KEY_F(1) : 0;
}

/* The bytes of a control sequence that curses does not know must not act as keys. */
static bool skip_unknown_sequence(void) {
    int next = getch();
    if (next != '[') {
        if (next != ERR)
            ungetch(next);
        return false;
    }
    do
        next = getch();
    while (next >= ' ' && next < '@');
    return true;
}

struct input_event input_read(void) {
    wint_t code;
    int status = get_wch(&code);
    if (status == ERR)
        return (struct input_event){INPUT_NONE};
    if (status == KEY_CODE_YES && code == KEY_MOUSE)
        return read_gpm_event();
    if (status == KEY_CODE_YES && (code == KEY_SGR_REPORT || code == KEY_X10_REPORT))
        return code == KEY_SGR_REPORT ? read_sgr_report() : read_x10_report();
    key_code key = status == KEY_CODE_YES ? special_key(code) : code;
    if (!key || (key == KEYCODE_ESCAPE && skip_unknown_sequence()))
        return (struct input_event){INPUT_RESIZE};
    if (key == '\r')
        key = KEYCODE_ENTER;
    return (struct input_event){INPUT_KEY, key == '\b' ? KEYCODE_BACKSPACE : key};
}
