#include "ui/tui/screen/terminal.h"

#include "core/base/retry.h"
#include "core/base/text.h"
#include "ui/tui/screen/keyboard.h"
#include "ui/tui/screen/signals.h"

#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ESCAPE_MILLISECONDS = 25,
    MOST_STOPS = 100, /* the kernel does not stop a job whose shell has gone */
};

static struct {
    SCREEN *screen;
    FILE *keys;
    bool gone;
} terminal;

static const char *capability(const char *name) {
    const char *text = tigetstr(name);
    return text && (intptr_t)text != -1 && !strstr(text, "$<") ? text : "";
}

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

static bool start_curses(struct error *error) {
    const char *name = getenv("TERM");
    if (!name || !*name || text_equal(name, "dumb"))
        return FAIL(error,
                    "the browser needs a terminal that can move its cursor, and TERM is '%s'. Set TERM, or use "
                    "`tuiprof report`",
                    name ? name : "");
    /* A server seldom has the description of a new terminal, and those all speak xterm's language. */
    terminal.screen = newterm(name, stdout, terminal.keys);
    if (!terminal.screen)
        terminal.screen = newterm("xterm-256color", stdout, terminal.keys);
    return terminal.screen ||
           FAIL(error, "the terminal type '%s' is unknown here. Install ncurses-term, or set TERM", name);
}

bool terminal_open(bool mouse, struct error *error) {
    terminal.keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keys)
        return FAIL(error, "cannot read keys from /dev/tty: %s. Use `tuiprof report` without a terminal",
                    strerror(errno));
    signals_catch();
    if (terminal.keys != stdin)
        keyboard_claim(fileno(terminal.keys));
    use_tioctl(true);
    if (!start_curses(error)) {
        terminal_close();
        return false;
    }
    OWNED char *reset_sequence =
        text_format("%s%s%s%s%s", mouse && *capability("kmous") ? "\033[?1006l\033[?1000l" : "", capability("sgr0"),
                    capability("cnorm"), capability("rmkx"), capability("rmcup"));
    signals_set_reset_sequence(reset_sequence);
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    typeahead(-1);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_MILLISECONDS);
    define_common_keys();
    if (has_colors()) {
        start_color();
        use_default_colors();
    }
    if (mouse) {
        mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
        mouseinterval(0);
    }
    curs_set(0);
    return true;
}

/* A background job that sets the terminal's modes gets SIGTTOU, which would stop us even while we are exiting. */
static bool is_in_background(void) {
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void terminal_leave(void) {
    if (terminal.screen) {
        if (!isendwin() && !is_in_background())
            endwin();
        delscreen(terminal.screen);
    }
    terminal.screen = NULL;
}

void terminal_close(void) {
    terminal_leave();
    signals_release();
    if (terminal.keys != stdin)
        fclose(terminal.keys);
}

int terminal_ending_signal(void) {
    int number = signals_ending();
    return !number && terminal.gone ? SIGHUP : number;
}

void terminal_exit(int status) {
    terminal_close();
    if (terminal_ending_signal())
        raise(terminal_ending_signal());
    _exit(status);
}

static void fit_to_window(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}

static void lend(void) {
    endwin();
    signals_lend_terminal(true);
}

static void come_back(void) {
    for (int tries = 0; is_in_background() && !signals_ending() && tries < MOST_STOPS; tries++)
        signals_stop();
    signals_lend_terminal(false);
    if (signals_ending())
        return;
    refresh();
    fit_to_window();
}

static struct input_event read_mouse(void) {
    MEVENT mouse;
    if (getmouse(&mouse) != OK)
        return (struct input_event){INPUT_RESIZE};
    struct input_event event = {INPUT_RESIZE, 0, mouse.x, mouse.y};
    if (mouse.bstate & BUTTON4_PRESSED)
        event.kind = INPUT_WHEEL_UP;
    else if (mouse.bstate & BUTTON5_PRESSED)
        event.kind = INPUT_WHEEL_DOWN;
    else if (mouse.bstate & BUTTON1_PRESSED)
        event.kind = INPUT_PRESS;
    else if (mouse.bstate & BUTTON1_RELEASED)
        event.kind = INPUT_RELEASE;
    return event;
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

static struct input_event read_key(void) {
    wint_t code;
    int status = get_wch(&code);
    if (status == ERR)
        return (struct input_event){INPUT_NONE};
    if (status == KEY_CODE_YES && code == KEY_MOUSE)
        return read_mouse();
    key_code key = status == KEY_CODE_YES ? special_key(code) : code;
    if (!key || (key == KEYCODE_ESCAPE && skip_unknown_sequence()))
        return (struct input_event){INPUT_RESIZE};
    if (key == '\r')
        key = KEYCODE_ENTER;
    return (struct input_event){INPUT_KEY, key == '\b' ? KEYCODE_BACKSPACE : key};
}

struct input_event terminal_read(void) {
    int number = signals_next();
    if (terminal_ending_signal())
        return (struct input_event){INPUT_TERMINATE};
    if (!number)
        return read_key();
    if (number == SIGINT)
        return (struct input_event){INPUT_INTERRUPT};
    if (number == SIGTSTP) {
        lend();
        signals_stop();
        come_back();
    } else {
        fit_to_window();
    }
    return (struct input_event){terminal_ending_signal() ? INPUT_TERMINATE : INPUT_RESIZE};
}

void terminal_wait(int descriptor, int milliseconds) {
    struct pollfd watched[] = {{fileno(terminal.keys), POLLIN}, {signals_descriptor(), POLLIN}, {descriptor, POLLIN}};
    if (poll(watched, COUNT_OF(watched), milliseconds) > 0)
        terminal.gone |= (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
}

static int spawn_on_terminal(char *const *arguments, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(terminal.keys), STDIN_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Ctrl-Z stops the program, and the shell waits for us to stop too. */
static int wait_for_end(pid_t child) {
    int status = 0;
    while (RETRY_ON_EINTR(waitpid(child, &status, WUNTRACED)) == child && WIFSTOPPED(status)) {
        signals_stop();
        kill(child, SIGCONT);
    }
    return status;
}

bool terminal_run(char *const *arguments, struct error *error) {
    lend();
    pid_t child;
    int failure = spawn_on_terminal(arguments, &child);
    int status = failure ? 0 : wait_for_end(child);
    come_back();
    if (failure)
        return FAIL(error, "cannot run %s: %s", arguments[0], strerror(failure));
    return status == 0 || FAIL(error, "%s ended with status %d", arguments[0],
                               WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
