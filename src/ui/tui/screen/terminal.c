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
    input_start(mouse);
    if (has_colors()) {
        start_color();
        use_default_colors();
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

struct input_event terminal_read(void) {
    int number = signals_next();
    if (terminal_ending_signal())
        return (struct input_event){INPUT_TERMINATE};
    if (!number)
        return input_read();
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
