#include "record/session/remote.h"

#include "core/base/retry.h"
#include "core/base/text.h"
#include "record/formats/format.h"
#include "record/sampler/launch/console.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Exit statuses. */
enum {
    NO_SSH = 124,
    NO_TUIPROF = 125,
    CANNOT_START = 127,
    SSH_FAILED = 255,
};

enum {
    ECHO_MILLISECONDS = 50,
    EXIT_MILLISECONDS = 3000, /* in which a recorder that has lost its reader ends its command, and itself */
};

struct remote {
    char *name;
    pid_t ssh;
    struct console *console;
    uint64_t echoed; /* bytes of the console's */
};

/* Within single quotes, fish reads a backslash and csh a '!', so those go outside them as a quote does. */
static void add_quoted(struct buffer *line, const char *word) {
    buffer_add_text(line, " '");
    for (const char *at = word; *at; at++)
        buffer_format(line, strchr("'\\!", *at) ? "'\\%c'" : "%c", *at);
    buffer_add_text(line, "'");
}

/* The login shell may be any, and for a command it seldom has the user's own folders on its PATH. */
static char *make_command(const text_array *arguments) {
    struct buffer line = {0};
    buffer_format(&line,
                  "exec sh -c 'PATH=$PATH:$HOME/.local/bin:$HOME/bin; command -v tuiprof >/dev/null || exit %d; "
                  "exec tuiprof record -q -o - \"$@\"' sh",
                  NO_TUIPROF);
    ARRAY_EACH (argument, *arguments)
        add_quoted(&line, *argument);
    return buffer_take_text(&line);
}

/* The console has a thread, so nothing here may allocate. */
static _Noreturn void become_ssh(const char *host, const char *command, int output, int errors) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGINT, SIG_IGN);  /* Ctrl-C is ours to act on */
    if (isatty(STDIN_FILENO)) /* and so are the keys; ssh asks for a password on /dev/tty */
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    execlp("ssh", "ssh", "-T", host, command, (char *)NULL);
    _exit(NO_SSH);
}

/* Such as a banner, or why the recorder did not start. */
static void echo_console(struct remote *remote) {
    SCOPED(buffer_free) struct buffer output = {0};
    uint64_t total = remote->console ? console_output(remote->console, &output) : 0;
    size_t fresh = LESSER(total - remote->echoed, output.count);
    if (fresh)
        file_write_all(STDERR_FILENO, output.items + output.count - fresh, fresh);
    remote->echoed = total;
}

static bool explain_silence(struct remote *remote, const char *host, struct error *error) {
    int status = 0;
    RETRY_ON_EINTR(waitpid(remote->ssh, &status, 0));
    remote->ssh = 0;
    if (remote->console)
        usleep(2 * ECHO_MILLISECONDS * 1000); /* for its thread to read the last words */
    echo_console(remote);
    switch (WIFEXITED(status) ? WEXITSTATUS(status) : SSH_FAILED) {
    case NO_SSH:
        return FAIL(error, "cannot run ssh. Install an ssh client, such as openssh-client");
    case SSH_FAILED:
        return FAIL(error, "ssh could not connect to %s. Check that `ssh %s true` works", host, host);
    case NO_TUIPROF:
        return FAIL(error,
                    "%s has no tuiprof. Build the static one with `make deps static`, and copy it: ssh %s mkdir -p "
                    ".local/bin && scp build/tuiprof-static %s:.local/bin/tuiprof",
                    host, host, host);
    case CANNOT_START:
        return FAIL_AS(error, ERROR_CANNOT_START, "the command did not start on %s", host);
    default:
        return FAIL(error, "tuiprof on %s could not record", host);
    }
}

static bool await_recording(struct remote *remote, const char *host, struct error *error) {
    struct pollfd stream = {.fd = STDIN_FILENO, .events = POLLIN};
    while (poll(&stream, 1, ECHO_MILLISECONDS) <= 0)
        echo_console(remote);
    if (!(stream.revents & POLLIN))
        return explain_silence(remote, host, error);
    return format_of_input_pipe() == &native_format ||
           FAIL(error, "%s sent something other than a recording. Have its login scripts print only to a terminal",
                host);
}

struct remote *remote_start(const char *host, const text_array *arguments, bool browsed, struct error *error) {
    struct remote *remote = memory_zeroed(1, sizeof *remote);
    remote->name = text_format("the stream from %s", host);
    OWNED char *command = make_command(arguments);
    int stream[2] = {-1, -1};
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the kernel would drop the status */
    bool started = !browsed || (remote->console = console_open(error));
    started = started && ((pipe2(stream, O_CLOEXEC) == 0 && (remote->ssh = fork()) >= 0) ||
                          FAIL(error, "cannot start ssh: %s", strerror(errno)));
    if (started && !remote->ssh)
        become_ssh(host, command, stream[1], browsed ? console_terminal(remote->console) : STDERR_FILENO);
    if (started)
        dup2(stream[0], STDIN_FILENO);
    descriptor_close(&stream[0]);
    descriptor_close(&stream[1]);
    if (started && await_recording(remote, host, error))
        return remote;
    remote_finish(remote);
    return NULL;
}

int remote_finish(struct remote *remote) {
    SCOPED(descriptor_close) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    int status = 0;
    for (int waited = 0; remote->ssh > 0 && waitpid(remote->ssh, &status, WNOHANG) == 0; waited++) {
        if (waited == EXIT_MILLISECONDS)
            kill(remote->ssh, SIGKILL);
        usleep(1000);
    }
    console_free(remote->console);
    free(remote->name);
    free(remote);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

const char *remote_name(const struct remote *remote) {
    return remote->name;
}

struct console *remote_console(const struct remote *remote) {
    return remote->console;
}
