#include "ui/tui/screen/signals.h"

#include "core/base/memory.h"
#include "record/sampler/ptrace/suspend.h"
#include "sym/elf/overwrites.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

static const int queued[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT};
static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGQUIT, SIGTRAP, SIGSYS, SIGXCPU};

static struct {
    struct sigaction earlier[NSIG];
    struct termios modes;
    char reset_sequence[256];
    int pipe[2];
    atomic_int ending;
    atomic_bool lent;
} state;

static void queue_signal(int number, siginfo_t *information, void *context) {
    (void)context;
    int saved = errno;
    bool typed = information->si_code == SI_KERNEL;
    if (number == SIGTERM || number == SIGHUP || (number == SIGINT && !typed))
        state.ending = number;
    if (!state.lent)
        (void)!write(state.pipe[1], &(char){(char)number}, 1);
    errno = saved;
}

static void restore_terminal(void *unused) {
    (void)unused;
    (void)!write(STDOUT_FILENO, state.reset_sequence, strlen(state.reset_sequence));
    tcsetattr(STDOUT_FILENO, TCSANOW, &state.modes);
}

static void restore_and_die(int number, siginfo_t *information, void *context) {
    (void)context;
    if ((state.lent && number == SIGQUIT) || overwrites_absorb_fault(information))
        return;
    restore_terminal(NULL);
    sigaction(number, &state.earlier[number], NULL);
    /* A fault comes again on return, with the right context for a core file. */
    if (information->si_code <= 0 || (number != SIGSEGV && number != SIGBUS))
        raise(number);
}

static void install(const int *numbers, size_t count, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    for (size_t at = 0; at < count; at++)
        sigaction(numbers[at], &action, &state.earlier[numbers[at]]);
}

void signals_catch(void) {
    static char spare_stack[1 << 16];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    tcdrain(STDOUT_FILENO); /* in the background this stops us, while SIGTERM still ends us */
    tcgetattr(STDOUT_FILENO, &state.modes);
    if (pipe2(state.pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        state.pipe[0] = state.pipe[1] = -1;
    overwrites_catch_faults();
    install(queued, COUNT_OF(queued), queue_signal);
    install(fatal, COUNT_OF(fatal), restore_and_die);
    memory_set_rescue(RESCUE_TERMINAL, restore_terminal, NULL);
}

void signals_release(void) {
    memory_set_rescue(RESCUE_TERMINAL, NULL, NULL);
    for (size_t at = 0; at < COUNT_OF(queued); at++)
        sigaction(queued[at], &state.earlier[queued[at]], NULL);
    for (size_t at = 0; at < COUNT_OF(fatal); at++)
        sigaction(fatal[at], &state.earlier[fatal[at]], NULL);
    close(state.pipe[0]);
    close(state.pipe[1]);
}

void signals_set_reset_sequence(const char *sequence) {
    snprintf(state.reset_sequence, sizeof state.reset_sequence, "%s", sequence);
}

void signals_lend_terminal(bool lent) {
    state.lent = lent;
}

int signals_descriptor(void) {
    return state.pipe[0];
}

int signals_next(void) {
    unsigned char number;
    return read(state.pipe[0], &number, 1) == 1 ? number : 0;
}

int signals_ending(void) {
    return state.ending;
}

void signals_stop(void) {
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    stops_suspend_ourselves();
    sigaction(SIGTSTP, &ours, NULL);
}
