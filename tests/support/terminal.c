#include "support/terminal.h"

#include "core/base/buffer.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utmp.h>

enum {
    PATIENCE_SECONDS = 20, /* for a slow machine; it measures nothing */
};

/* What the header says while the browser is behind its input. */
#define PREVIEW "(out of date|loading|saving)"

static int note_property(VTermProp property, VTermValue *value, void *context) {
    struct terminal *terminal = context;
    if (property == VTERM_PROP_ALTSCREEN)
        terminal->alternate_screen = value->boolean;
    else if (property == VTERM_PROP_CURSORVISIBLE)
        terminal->cursor_visible = value->boolean;
    else if (property == VTERM_PROP_MOUSE)
        terminal->mouse = value->number != VTERM_PROP_MOUSE_NONE;
    return 1;
}

static void run_on(int slave, const char *line) {
    child_start_afresh();
    login_tty(slave);
    closefrom(STDERR_FILENO + 1);
    /* This description does not use the sequence that repeats a character, which old libvterms draw wrongly. */
    setenv("TERM", "tmux-256color", 1);
    execl("/bin/sh", "sh", "-c", line, (char *)NULL);
    _exit(127);
}

struct terminal *terminal_start(int columns, int lines, const char *format, ...) {
    static const VTermScreenCallbacks callbacks = {.settermprop = note_property};
    SCOPED(buffer_free) struct buffer line = {0};
    buffer_add_text(&line, "exec ");
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&line, format, arguments);
    va_end(arguments);

    struct terminal *terminal = kept(memory_zeroed(1, sizeof *terminal));
    terminal->status = -1;
    terminal->vterm = vterm_new(lines, columns);
    vterm_set_utf8(terminal->vterm, true);
    VTermScreen *screen = vterm_obtain_screen(terminal->vterm);
    vterm_screen_enable_altscreen(screen, true);
    vterm_screen_set_callbacks(screen, &callbacks, terminal);
    vterm_screen_reset(screen, true);
    cr_assert(openpty(&terminal->master, &terminal->slave, NULL, NULL, &(struct winsize){lines, columns}) == 0);
    tcgetattr(terminal->master, &terminal->first_modes);
    terminal->pid = fork();
    cr_assert(terminal->pid >= 0);
    if (!terminal->pid)
        run_on(terminal->slave, buffer_text(&line));
    return terminal;
}

/* Reads until the output pauses. It takes a pause at a character's end, since libvterm drops one that is split. */
static void take_output(struct terminal *terminal, int milliseconds) {
    SCOPED(buffer_free) struct buffer output = {0};
    while (poll(&(struct pollfd){terminal->master, POLLIN}, 1,
                output.count && ARRAY_LAST(output) >= 0x80 ? 100 : milliseconds) > 0) {
        char bytes[4096];
        ssize_t size = read(terminal->master, bytes, sizeof bytes);
        if (size <= 0)
            break;
        buffer_add(&output, bytes, size);
    }
    /* libvterm takes four bytes of stack for each that it is given. */
    const char *text = buffer_text(&output);
    for (size_t at = 0, length; at < output.count; at += length)
        vterm_input_write(terminal->vterm, text + at, length = 1 + strcspn(text + at + 1, "\033"));
    char reply[256];
    size_t size = vterm_output_read(terminal->vterm, reply, sizeof reply);
    cr_assert(!size || write(terminal->master, reply, size) == (ssize_t)size);
}

static void send_bytes(struct terminal *terminal, const char *bytes) {
    cr_assert(write(terminal->master, bytes, strlen(bytes)) == (ssize_t)strlen(bytes));
}

void terminal_press(struct terminal *terminal, const char *keys) {
    static const char *const named[][2] = {
        {"Enter", "\r"},    {"Esc", "\033"},     {"Tab", "\t"},       {"Space", " "},          {"Backspace", "\177"},
        {"Up", "\033OA"},   {"Down", "\033OB"},  {"Right", "\033OC"}, {"Left", "\033OD"},      {"Home", "\033[1~"},
        {"End", "\033[4~"}, {"PgUp", "\033[5~"}, {"PgDn", "\033[6~"}, {"Shift-Tab", "\033[Z"},
    };
    char *rest = kept(text_copy(keys));
    for (const char *key; (key = strsep(&rest, " "));) {
        const char *bytes = text_starts_with(key, "Ctrl-") ? kept(text_format("%c", key[5] & 0x1f)) : key;
        for (size_t at = 0; at < COUNT_OF(named); at++)
            if (text_equal(key, named[at][0]))
                bytes = named[at][1];
        send_bytes(terminal, bytes);
        take_output(terminal, text_equal(key, "Esc") ? 50 : 0);
    }
}

void terminal_drag(struct terminal *terminal, int from_column, int to_column, int line) {
    /* The description above has the mouse's older encoding. */
    send_bytes(terminal,
               kept(text_format("\033[M %c%c\033[M#%c%c", '!' + from_column, '!' + line, '!' + to_column, '!' + line)));
}

void terminal_resize(struct terminal *terminal, int columns, int lines) {
    take_output(terminal, 10);
    /* libvterm does not survive the smallest sizes. */
    vterm_set_size(terminal->vterm, GREATER(lines, 24), GREATER(columns, 80));
    cr_assert(ioctl(terminal->master, TIOCSWINSZ, &(struct winsize){lines, columns}) == 0);
    take_output(terminal, 10);
}

VTermScreenCell terminal_cell(struct terminal *terminal, int column, int line) {
    VTermScreenCell cell;
    vterm_screen_get_cell(vterm_obtain_screen(terminal->vterm), (VTermPos){line, column}, &cell);
    return cell;
}

const char *terminal_screen(struct terminal *terminal) {
    take_output(terminal, 5);
    int lines;
    int columns;
    vterm_get_size(terminal->vterm, &lines, &columns);
    struct buffer text = {0};
    for (int line = 0; line < lines; line++) {
        for (int column = 0; column < columns; column++) {
            uint32_t character = terminal_cell(terminal, column, line).chars[0];
            if (character != UINT32_MAX)
                buffer_format(&text, "%lc", character ? character : ' ');
        }
        while (text.count && ARRAY_LAST(text) == ' ')
            text.count--;
        buffer_add_text(&text, "\n");
    }
    return kept(buffer_take_text(&text));
}

int terminal_line_of(struct terminal *terminal, const char *pattern) {
    char *rest = kept(text_copy(terminal_screen(terminal)));
    for (int line = 0; rest; line++)
        if (matches(strsep(&rest, "\n"), pattern))
            return line;
    return -1;
}

const char *terminal_await(struct terminal *terminal, const char *pattern, bool wanted, const char *file, int line) {
    const char *screen = terminal_screen(terminal);
    for (time_t end = time(NULL) + PATIENCE_SECONDS;
         (matches(screen, pattern) != wanted || (!matches(pattern, PREVIEW) && matches(screen, "^[^\n]*" PREVIEW))) &&
         time(NULL) < end;) {
        sleep_seconds(0.01);
        screen = terminal_screen(terminal);
    }
    assert_match(screen, pattern, wanted, file, line);
    return screen;
}

int terminal_finish(struct terminal *terminal) {
    int status;
    for (time_t end = time(NULL) + PATIENCE_SECONDS; waitpid(terminal->pid, &status, WNOHANG) != terminal->pid;) {
        if (time(NULL) >= end)
            cr_assert_fail("it does not end:\n%s", terminal_screen(terminal));
        take_output(terminal, 10);
    }
    take_output(terminal, 10);
    struct termios modes;
    tcgetattr(terminal->master, &modes);
    cr_assert(modes.c_lflag == terminal->first_modes.c_lflag && modes.c_iflag == terminal->first_modes.c_iflag &&
                  modes.c_oflag == terminal->first_modes.c_oflag,
              "the terminal's modes were not restored");
    cr_assert(!terminal->alternate_screen && terminal->cursor_visible && !terminal->mouse,
              "the screen was not restored");
    return terminal->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
