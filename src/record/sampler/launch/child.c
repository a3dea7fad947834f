#include "record/sampler/launch/child.h"

#include "core/base/retry.h"
#include "sym/locate/files.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_START = 127,
    PATIENCE_MILLISECONDS = 2000,
};

static void take_terminal(int terminal) {
    setsid();
    ioctl(terminal, TIOCSCTTY, 0);
    if (isatty(STDIN_FILENO)) /* piped input still goes to the command */
        dup2(terminal, STDIN_FILENO);
    dup2(terminal, STDOUT_FILENO);
    dup2(terminal, STDERR_FILENO);
}

/* `variables` has room for one more for each byte. */
static void set_variables(char **variables, size_t count, char *settings, size_t size) {
    for (char *setting = settings; setting < settings + size; setting += strlen(setting) + 1) {
        size_t at = 0;
        while (at < count && strncmp(variables[at], setting, strcspn(setting, "=") + 1) != 0)
            at++;
        variables[at] = setting;
        count += at == count;
    }
    variables[count] = NULL;
    environ = variables;
}

/* We have other threads, so nothing here may allocate. */
static _Noreturn void become(char *const *command, const struct child_setup *setup, int gate, int report) {
    if (setup->terminal >= 0)
        take_terminal(setup->terminal);
    else if (setup->output_to_errors)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    setrlimit(RLIMIT_NOFILE, &setup->files);
    size_t size;
    if (RETRY_ON_EINTR(recv(gate, &size, sizeof size, MSG_WAITALL)) != sizeof size)
        _exit(CANNOT_START);
    if (size) {
        char *settings = alloca(size);
        if (RETRY_ON_EINTR(recv(gate, settings, size, MSG_WAITALL)) != (ssize_t)size)
            _exit(CANNOT_START);
        size_t count = 0;
        while (environ[count])
            count++;
        // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the size is not 0
        char **variables = alloca((count + size + 1) * sizeof *variables);
        set_variables(memcpy(variables, environ, count * sizeof *variables), count, settings, size);
    }
    /* Our handlers must not run here once the signals that this thread blocks come through. */
    for (int number = 1; number < NSIG; number++)
        if (signal(number, SIG_DFL) == SIG_IGN)
            signal(number, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(command[0], command);
    int reason = errno;
    file_write_all(report, &reason, sizeof reason);
    _exit(CANNOT_START);
}

bool child_hold(struct child *child, char *const *command, const struct child_setup *setup, struct error *error) {
    int gate[2] = {-1, -1};
    int report[2] = {-1, -1};
    pid_t pid = -1;
    /* If SIGCHLD were ignored, the kernel would drop the command's status. The command inherits it as we did. */
    struct sigaction inherited;
    sigaction(SIGCHLD, NULL, &inherited);
    if (inherited.sa_handler == SIG_IGN)
        signal(SIGCHLD, SIG_DFL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 && pipe2(report, O_CLOEXEC) == 0)
        pid = fork();
    if (pid == 0) {
        close(gate[1]);
        sigaction(SIGCHLD, &inherited, NULL);
        become(command, setup, gate[0], report[1]);
    }
    descriptor_close(&gate[0]);
    descriptor_close(&report[1]);
    pthread_mutex_init(&child->reaping, NULL);
    child->name = command[0];
    child->pid = pid;
    child->gate = gate[1];
    child->report = report[0];
    child->own_group = setup->terminal >= 0;
    child->status = pid > 0 ? -1 : CANNOT_START;
    return pid > 0 || FAIL_AS(error, ERROR_CANNOT_START, "cannot start %s: %s", command[0], strerror(errno));
}

void child_set_variable(struct child *child, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&child->variables, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(child->variables, 0);
}

bool child_release(struct child *child, struct error *error) {
    int reason = 0;
    send(child->gate, &child->variables.count, sizeof child->variables.count, MSG_NOSIGNAL);
    if (child->variables.count)
        send(child->gate, child->variables.items, child->variables.count, MSG_NOSIGNAL);
    buffer_free(&child->variables);
    descriptor_close(&child->gate);
    bool failed = RETRY_ON_EINTR(read(child->report, &reason, sizeof reason)) > 0;
    descriptor_close(&child->report);
    if (!failed)
        return true;
    const char *remedy = "Check that it is a program, and that you may run it";
    if (reason == ENOENT)
        remedy = strchr(child->name, '/') ? "Check the path"
                                          : "It is not on PATH; for a program in this folder, put ./ before it";
    return FAIL_AS(error, ERROR_CANNOT_START, "cannot run %s: %s. %s", child->name, strerror(reason), remedy);
}

/* The kernel reports a ptrace stop to any wait, and only once: so this looks before it takes. */
static bool wait_for(struct child *child, int flags) {
    siginfo_t news = {0};
    if (child->status >= 0)
        return true;
    if (RETRY_ON_EINTR(waitid(P_PID, (id_t)child->pid, &news, WEXITED | WNOWAIT | flags)) != 0) {
        child->status = 0;
    } else if (news.si_code == CLD_EXITED || news.si_code == CLD_KILLED || news.si_code == CLD_DUMPED) {
        struct procfs_stat last = procfs_read_stat(child->pid);
        child->spent = last.own;
        cpu_time_add(&child->spent, last.reaped);
        child->status = news.si_status + (news.si_code == CLD_EXITED ? 0 : 128);
        waitpid(child->pid, NULL, WNOHANG);
    }
    return child->status >= 0;
}

bool child_poll(struct child *child) {
    pthread_mutex_lock(&child->reaping);
    bool has_ended = wait_for(child, WNOHANG);
    pthread_mutex_unlock(&child->reaping);
    return has_ended;
}

void child_signal(const struct child *child, int signal) {
    if (child->status < 0 && !(child->own_group && kill(-child->pid, signal) == 0))
        kill(child->pid, signal);
}

void child_end(struct child *child) {
    descriptor_close(&child->gate);
    descriptor_close(&child->report);
    child_signal(child, SIGTERM);
    child_signal(child, SIGCONT);
    for (int waited = 0; waited < PATIENCE_MILLISECONDS && !child_poll(child); waited++)
        usleep(1000);
    child_signal(child, SIGKILL);
    while (!wait_for(child, 0))
        continue;
}
