/* The terminal that a browsed command runs on. A thread keeps reading it, so that the command never waits for us. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

struct console;

struct console *console_open(struct error *error);
void console_free(struct console *console);
/* The command's side. */
int console_terminal(const struct console *console);
/* Appends the last megabyte to `output`, which may be NULL. Returns the count of all bytes so far. */
uint64_t console_output(struct console *console, struct buffer *output);
