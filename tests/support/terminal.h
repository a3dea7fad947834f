/* A terminal for screen tests: a command on a pty, whose output libvterm turns into a screen. */
#pragma once

#include "support/support.h"

#include <termios.h>
#include <vterm.h>

struct terminal {
    pid_t pid;
    int master, slave;
    int status; /* as a shell gives it; -1 while it runs */
    struct termios first_modes;
    VTerm *vterm;
    bool alternate_screen, cursor_visible, mouse;
};

/* Runs a simple shell command as this very pid, in a session of its own. It dies with the test. */
PRINTF_LIKE(3, 4) struct terminal *terminal_start(int columns, int lines, const char *format, ...);
/* Keys parted by spaces: a character, a name such as Enter, Esc, Up, PgDn, Shift-Tab, Space or Ctrl-C, or else text. */
void terminal_press(struct terminal *terminal, const char *keys);
/* Presses the left button at one cell, and releases it at another on the same line, all at once. They count from 0. */
void terminal_drag(struct terminal *terminal, int from_column, int to_column, int line);
void terminal_resize(struct terminal *terminal, int columns, int lines);

/* The screen as it is now. Each line ends in a newline, with no spaces before it. */
const char *terminal_screen(struct terminal *terminal);
VTermScreenCell terminal_cell(struct terminal *terminal, int column, int line);
/* The first line of the screen that matches, from 0; or -1. */
int terminal_line_of(struct terminal *terminal, const char *pattern);

/* Each waits until the screen matches an extended regular expression, or no longer does, and returns it. They wait
 * out a preview too, unless the expression names its badge. */
#define SCREEN_SHOWS(terminal, pattern) terminal_await(terminal, pattern, true, __FILE__, __LINE__)
#define SCREEN_LACKS(terminal, pattern) terminal_await(terminal, pattern, false, __FILE__, __LINE__)
const char *terminal_await(struct terminal *terminal, const char *pattern, bool wanted, const char *file, int line);

/* Waits for the command's end, asserts that it left the terminal as it found it, and returns its status. */
int terminal_finish(struct terminal *terminal);
