/* Stacks that no compiler made, for x86-64. Usage: handmade [endlessly] CASE. Each case spins in `spin` for a tenth of
 * a second of CPU time. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define NOT_A_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define FUNCTION(name, code)                                                                                           \
    ".text; .globl " name "; .type " name ", @function; " name ":" code ";.size " name ", . - " name "\n"

static volatile int is_over;
static _Alignas(16) char other_stack[1 << 16];

APART void spin(void) {
    while (!is_over)
        continue;
    _exit(0);
}

void saves_stack_pointer(void (*)(void)), calls_unaligned(void (*)(void)), never_returns(void (*)(void));
void starts_fiber(void (*)(void), char *), replaces_return_address(void (*)(void)), loses_frame(void (*)(void));
void leaves_realigned_frame(volatile int *);

#ifdef __x86_64__
// clang-format off
__asm__(FUNCTION("saves_stack_pointer", "push %rbp; mov %rsp,%rax; sub $100,%rsp; and $-32,%rsp; mov %rax,16(%rsp);"
                                        "mov $1,%ebp; call *%rdi; mov 16(%rsp),%rsp; pop %rbp; ret")
        FUNCTION("calls_unaligned", "push %rbx; push %r12; call aligns; pop %r12; pop %rbx; ret")
        FUNCTION("aligns", "push %rbx; push %r12; test %rdi,%rdi; jz 1f; call *%rdi; 1: pop %r12; pop %rbx; ret")
        FUNCTION("never_returns", "sub $24,%rsp; 1: call *%rdi; jmp 1b")
        FUNCTION("loses_frame", "mov %rsp,%rax; and $8,%rax; sub %rax,%rsp; call *%rdi; ud2")
        /* The rules are those that GCC writes. It spins after the `leave`, where they are out of date. */
        FUNCTION("leaves_realigned_frame", ".cfi_startproc; lea 8(%rsp),%r10; .cfi_def_cfa 10,0; and $-64,%rsp;"
                                           "push -8(%r10); push %rbp; mov %rsp,%rbp; .cfi_escape 0x10,6,2,0x76,0;"
                                           "leave; 1: pause; lea -8(%r10),%rsp; .cfi_def_cfa 7,8; pause;"
                                           "cmpl $0,(%rdi); jne spin; jmp 1b; .cfi_endproc")
        FUNCTION("starts_fiber", "mov %rsi,%rsp; lea 1f(%rip),%rax; push %rax; jmp *%rdi; 1: call _exit@PLT; hlt")
        FUNCTION("replaces_return_address", "pop %rbx; lea 1f(%rip),%rax; push %rax; jmp *%rdi; 1: jmp *%rbx"));
// clang-format on
#endif

APART void entry(void) {
    spin();
}

static void handler(int signal) {
    (void)signal;
    entry();
}

static void end(int signal) {
    is_over = signal;
}

/* Prints its pid, and then the line that a perf map would have. */
static void (*generate(const char *code, const char *name))(void (*)(void), long, long, void (*)(void)) {
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, strlen(code));
    printf("%d %lx %zx %s\n", getpid(), (unsigned long)page, strlen(code), name);
    fflush(stdout);
    return (void (*)(void (*)(void), long, long, void (*)(void)))page;
}

APART void caller(const char *name) {
    static ucontext_t fiber;
    if (strcmp(name, "saves") == 0) {
        saves_stack_pointer(entry);
    } else if (strcmp(name, "unaligned") == 0) {
        calls_unaligned(entry);
    } else if (strcmp(name, "endless") == 0) {
        never_returns(entry);
    } else if (strcmp(name, "lost") == 0) {
        loses_frame(entry);
    } else if (strcmp(name, "epilogue") == 0) {
        leaves_realigned_frame(&is_over);
    } else if (strcmp(name, "traced") == 0) {
        replaces_return_address(entry);
    } else if (strcmp(name, "fiber") == 0) {
        starts_fiber(entry, other_stack + sizeof other_stack - 16);
    } else if (strcmp(name, "context") == 0) {
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
        makecontext(&fiber, entry, 0);
        setcontext(&fiber);
    } else if (strcmp(name, "signal") == 0) {
        sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
        raise(SIGUSR1);
    } else if (strcmp(name, "trampoline") == 0) { /* sub $8,%rsp; call *%rcx; add $8,%rsp; ret */
        generate("\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3", "py::f:f.py")(NULL, 0, 0, entry);
    } else { /* push %rbp; mov %rsp,%rbp; call *%rdi; leave; ret */
        generate("\x55\x48\x89\xe5\xff\xd7\xc9\xc3", "framed")(entry, 0, 0, NULL);
    }
    NOT_A_TAIL_CALL();
}

int main(int count, char **arguments) {
    signal(SIGPROF, end);
    if (count == 2)
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 100000}, NULL);
    caller(arguments[count - 1]);
    return 1;
}
