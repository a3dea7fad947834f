/* Calls through the GOT are named, and one through a register only where its slot is certain. */
#include "sym/code/register_calls.h"
#include "core/base/buffer.h"
#include "support/support.h"

SCRATCH_SUITE(register_calls);

/* For each call or jump through a register: the slot that it is found to use, A or B, or else a question mark. */
static const char *slots_of(const char *instructions) {
    write_text("code.s", kept(text_format("A: .quad 0; B: .quad 0; %s\n", instructions)));
    run_ok("as code.s -o code.o && objcopy -O binary code.o code");
    size_t size;
    uint8_t *bytes = (uint8_t *)read_file("code", &size);
    struct code code = {.start = 0x1010, .size = size - 16, .bytes = bytes + 16};
    step_array steps = register_calls_decode(&isa_x86_64, &code);
    struct buffer text = {0};
    ARRAY_EACH (step, steps)
        if (step->aim == AIM_SLOT)
            buffer_add_text(&text, step->target == 0x1000 ? "A" : "B");
        else if (step->aim == AIM_UNKNOWN && (step->flow == FLOW_CALL || step->flow == FLOW_JUMP))
            buffer_add_text(&text, "?");
    ARRAY_FREE(steps);
    return kept(buffer_take_text(&text));
}

#define LOAD_A "mov A(%rip), %rbx; "
#define LOAD_B "mov B(%rip), %rbx; "
#define CALL "call *%rbx; "

Test(register_calls, only_what_every_path_agrees_on) {
    static const char *const cases[][2] = {
        {LOAD_A CALL CALL LOAD_B CALL "ret", "AAB"},
        {LOAD_A "jmp 1f; nop; 1: " CALL "jne 1b; ret", "A"},
        {"mov A(%rip), %rax; test %rax, %rax; je 1f; jmp *%rax; 1: ret", "A"},
        {"mov A(%rip), %rax; call *%rax; call *%rax; ret", "A?"},
        {LOAD_A "inc %bl; " CALL "ret", "?"},
        {LOAD_A "cpuid; " CALL "ret", "?"},
        {LOAD_A "cmove %rax, %rbx; " CALL "ret", "?"},
        {"je 1f; " LOAD_A "1: " CALL "ret", "?"},
        {LOAD_A "je 1f; " LOAD_B "1: " CALL "ret", "?"},
        {LOAD_A "1: " CALL LOAD_B "jne 1b; ret", "?"},
        /* Jump tables, a tail call, and a cold part */
        {LOAD_A "jmp *%rax; nop; " CALL "ret", "?A"},
        {LOAD_A "jmp *%rax; " LOAD_B CALL "ret", "??"},
        {LOAD_A CALL "pop %rbx; jmp *%rax", "A?"},
        {LOAD_A "je B; " CALL "ret", "?"},
        /* Landing pads */
        {LOAD_A CALL "ret; " CALL "ud2", "A?"},
        {LOAD_A "je 1f; ret; 1: call B; " CALL "call B", "?"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        cr_expect_str_eq(slots_of(cases[at][0]), cases[at][1], "in %s", cases[at][0]);
}

Test(register_calls, annotate_names_got_slots_but_not_variables) {
    require_perf_events();
    require_tool("ld.lld");
    write_text("calls.s", ".text; .globl main, own, other; .type main, @function\n"
                          "own: ret; .size own, 1; other: ret; .size other, 1\n"
                          "main: push %rbx; call *own@GOTPCREL(%rip); call *getpid@GOTPCREL(%rip)\n"
                          "mov other@GOTPCREL(%rip), %rbx; call *%rbx; call *hook(%rip)\n"
                          "mov $100000000, %eax; 1: dec %eax; jnz 1b; pop %rbx; ret; .size main, . - main\n"
                          ".data; hook: .quad getppid; .section .note.GNU-stack, \"\"\n");
    static const char *const links[] = {"-no-pie", "-pie -fuse-ld=lld"};
    for (size_t at = 0; at < COUNT_OF(links); at++) {
        run_ok("gcc -Wa,-mrelax-relocations=no -Wl,--no-relax %s calls.s -o calls && "
               "tuiprof record -e cpu-clock:u -- ./calls",
               links[at]);
        const char *listing = run_ok("tuiprof annotate 'main (calls)'");
        ASSERT_MATCHES(listing, "\\(%rip\\) # own.*\\(%rip\\) # getpid@got.*\\*%rbx # other");
        ASSERT_LACKS(listing, "getppid@got");
    }
}
