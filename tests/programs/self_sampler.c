/* Samples itself as the kernel would, so that a test has real registers, chains and stacks of an architecture that is
 * only emulated. It writes them to standard output. With an argument, the work is done inside a signal handler. */
#include "self_sampler.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define WORDS_AT(address) ((const uint64_t *)(address)) // NOLINT(performance-no-int-to-ptr)

static volatile unsigned long counter, taken;
static uint64_t stack_end;

APART void leaf(void) {
    counter++;
}

APART void roomy_leaf(void) {
    volatile unsigned long room[64];
    room[counter % 64] = counter;
    counter += room[counter % 64] & 1;
}

APART void middle(void) {
    if (counter % 4 == 0)
        return;
    unsigned long before = counter;
    leaf();
    roomy_leaf();
    counter = before;
}

APART void outer(void) {
    for (;; counter++)
        middle();
}

static void follow_frame_records(struct self_sample *sample, uint64_t record) {
    for (size_t at = 1; at < SELF_CHAIN_WORDS && record >= sample->stack_start && record < stack_end; at++) {
        sample->chain[at] = WORDS_AT(record)[1];
        record = WORDS_AT(record)[0];
    }
}

/* A signal trampoline without unwind rules, as in musl, and the registers in perf's order. */
void restorer(void);
#if defined(__aarch64__)
__asm__(".text; nop; .type restorer, %function; restorer: mov x8, #139; svc #0");

static void read_context(struct self_sample *sample, const mcontext_t *context) {
    memcpy(sample->registers, context->regs, sizeof context->regs);
    sample->stack_start = sample->registers[31] = context->sp;
    sample->chain[0] = sample->registers[32] = context->pc;
    follow_frame_records(sample, context->regs[29]);
}
#elif defined(__powerpc64__)
void restorer(void) {}

static void read_context(struct self_sample *sample, const mcontext_t *context) {
    uint64_t frame = sample->stack_start = context->gp_regs[1];
    sample->chain[0] = context->gp_regs[32];
    sample->chain[1] = context->gp_regs[36];
    for (size_t at = 2; at < SELF_CHAIN_WORDS && (frame = WORDS_AT(frame)[0]); at++)
        sample->chain[at] = WORDS_AT(frame)[2];
}
#else
__asm__(".text; nop; .type restorer, @function; restorer: movq $15, %rax; syscall");

static void read_context(struct self_sample *sample, const mcontext_t *context) {
    static const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP};
    for (size_t at = 0; at < sizeof order / sizeof *order; at++)
        sample->registers[at] = (uint64_t)context->gregs[order[at]];
    sample->stack_start = (uint64_t)context->gregs[REG_RSP];
    sample->chain[0] = (uint64_t)context->gregs[REG_RIP];
    follow_frame_records(sample, (uint64_t)context->gregs[REG_RBP]);
}
#endif

static void wait_for_next_sample(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 500}, NULL);
}

static void take_sample(int signal, siginfo_t *details, void *context) {
    static struct self_sample sample;
    static unsigned long last_counter;
    (void)signal, (void)details;
    memset(&sample, 0, sizeof sample);
    read_context(&sample, &((ucontext_t *)context)->uc_mcontext);
    sample.stack_size = stack_end - sample.stack_start;
    /* A counter that has moved shows that the work has begun. */
    if (counter != last_counter && sample.stack_size <= sizeof sample.stack) {
        memcpy(sample.stack, WORDS_AT(sample.stack_start), sample.stack_size);
        if (write(STDOUT_FILENO, &sample, sizeof sample) < 0 || ++taken == SELF_SAMPLES)
            _exit(taken != SELF_SAMPLES);
    }
    last_counter = counter;
    wait_for_next_sample();
}

APART void handler(int signal) {
    counter = (unsigned long)signal & 0;
    outer();
}

APART void interrupted(void) {
    for (;;)
        __asm__ volatile("");
}

int main(int count, char **arguments) {
    stack_end = (uint64_t)arguments;
    struct sigaction sampling = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO};
    sigfillset(&sampling.sa_mask);
    sigaction(SIGALRM, &sampling, NULL);
    wait_for_next_sample();
    if (count == 1)
        outer();
    enum {
        HAS_RESTORER = 0x04000000
    };
    const uint64_t action[] = {(uint64_t)handler, HAS_RESTORER, (uint64_t)restorer, 0};
    syscall(SYS_rt_sigaction, SIGVTALRM, action, NULL, sizeof *action);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    interrupted();
}
