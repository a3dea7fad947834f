/* The terminal: taking it over and giving it back, whatever happens, and its input and signals. There is one. */
#pragma once

#include "core/base/error.h"
#include "ui/tui/screen/input.h"

bool terminal_open(bool mouse, struct error *error);
/* Puts the screen and the modes back. The signals stay caught until terminal_close. */
void terminal_leave(void);
void terminal_close(void);
/* Closes it, and ends the process without waiting for its other threads: by the ending signal, if there is one. */
__attribute__((noreturn)) void terminal_exit(int status);
/* The signal behind INPUT_TERMINATE, or 0. */
int terminal_ending_signal(void);

/* The next input, without waiting. */
struct input_event terminal_read(void);
/* Waits for input, for `descriptor` to be readable, or for the time to pass. Either may be -1. */
void terminal_wait(int descriptor, int milliseconds);

/* Gives the terminal to a program, found by $PATH, until it ends. No shell is involved. `arguments` ends in NULL.
 * Fails if it cannot start or does not end well. */
bool terminal_run(char *const *arguments, struct error *error);
