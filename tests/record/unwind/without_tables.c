/* Real recordings of code that has no unwind tables, and of stacks that do not begin at main. */
#include "support/live.h"
#include "support/perf_writer.h"

SCRATCH_SUITE(without_tables);

#define NO_TABLES "-fno-asynchronous-unwind-tables -fno-unwind-tables "
#define IN_USER_SPACE "-e cpu-clock:u"
#define FROM_MAIN " caller main [^\n]* _start"

static void record_with_perf(const char *command, int copy_bytes) {
    require_tool("perf");
    require_perf_events();
    run_ok("perf record -q -N --no-bpf-event -e cpu-clock:u -F 1500 --call-graph dwarf,%d -o perf.data %s >output",
           copy_bytes, command);
}

/* As stacks_by gives them. */
static const char *record(const char *flags, const char *command) {
    if (!strstr(flags, "ptrace"))
        require_perf_events();
    run_ok("tuiprof record %s -o perf.data -- %s >output", flags, command);
    return stacks_by("function", "");
}

/* Of the stacks that match `chosen`, there are some, and all but `percent` match `whole`. */
static void expect_stacks(const char *stacks, const char *chosen, const char *whole, size_t percent) {
    size_t count = 0;
    size_t wrong = 0;
    const char *example = "";
    char *rest = kept(text_copy(stacks));
    for (char *line; *(line = strsep(&rest, "\n"));) {
        bool is_chosen = matches(line, chosen);
        count += is_chosen;
        if (is_chosen && !matches(line, whole))
            wrong++, example = line;
    }
    cr_assert(count && 100 * wrong <= percent * count, "%zu of %zu are not /%s/, such as %s", wrong, count, whole,
              example);
}

static void expect_spinning(const char *stacks, const char *callers) {
    expect_stacks(stacks, "^spin! ", kept(text_format("^spin! entry%s$", callers)), 0);
}

/* With -g the rules are in .debug_frame, so one recording can be read with them and without. */
static void expect_same_stacks_when_stripped(const char *compiler, const char *flags) {
    build_program("shapes", "shapes.c", compiler, kept(text_format(NO_TABLES "%s", flags)));
    record_with_perf("./shapes", 32768);
    const char *by_tables = stacks_by("ip", "");
    for (int all = 0; all < 2; all++) {
        run_ok("strip %s shapes", all ? "--strip-all" : "--strip-debug");
        char *expected = kept(text_copy(by_tables));
        char *found = kept(text_copy(stacks_by("ip", "")));
        size_t count = 0;
        size_t cut = 0;
        for (char *line; *(line = strsep(&found, "\n")); count++) {
            const char *truth = strsep(&expected, "\n");
            cut += !text_equal(line, truth);
            cr_assert(text_equal(line, truth) || text_ends_with(truth, "...") ||
                          (text_ends_with(line, "...") && strncmp(line, truth, strlen(line) - 3) == 0),
                      "%s\nis not\n%s", line, truth);
        }
        cr_assert(count > 20 && cut <= 2 + count / 20, "%zu of %zu are truncated", cut, count);
    }
}

Test(without_tables, gcc) {
    expect_same_stacks_when_stripped("gcc", "-fstack-clash-protection");
}

Test(without_tables, gcc_with_frame_pointers_at_a_fixed_address) {
    expect_same_stacks_when_stripped("gcc", "-Os -fno-omit-frame-pointer -momit-leaf-frame-pointer -fno-pie -no-pie");
}

Test(without_tables, clang) {
    expect_same_stacks_when_stripped("clang", "-fstack-clash-protection");
}

/* GCC leaves the stack unaligned for a callee that it knows, and here none of them returns. */
Test(without_tables, stripped_functions_that_never_return) {
    build_program("corners", "corners.c", NULL, NO_TABLES "-s");
    expect_stacks(record(IN_USER_SPACE, "./corners noreturn"), "^corners",
                  "^corners[^ ]+!( corners[^ ]+){2} .* corners[^ ]+$", 10);
}

Test(without_tables, musl_from_a_leaf_to_the_start_of_a_thread) {
    static const char *const links[] = {"-static", ""};
    for (size_t at = 0; at < COUNT_OF(links); at++) {
        build_program("shapes", "shapes.c", "musl-gcc", links[at]);
        const char *stacks = record(IN_USER_SPACE, "./shapes");
        expect_stacks(stacks, "^strlen!", "^strlen! interprets worker [^ ]+ [^ .][^ ]*$", 0);
        expect_stacks(stacks, "^leaf! order", "^leaf! order( [^ ]+)+ interprets worker [^ ]+ [^ .][^ ]*$", 0);
    }
}

Test(without_tables, musl_from_main) {
    static const char *const links[] = {"-static", ""};
    for (size_t at = 0; at < COUNT_OF(links); at++) {
        build_program("corners", "corners.c", "musl-gcc", links[at]);
        expect_stacks(record(IN_USER_SPACE, "./corners signal"), "^stuck!",
                      "^stuck! handler [^ ]+! first_byte! main [^ ]+ _start$", 0);
    }
}

/* Its callers keep frame pointers, so a walk by those would skip one. */
static void build_handmade(void) {
    build_program("handmade", "handmade.c", NULL, "-fno-omit-frame-pointer -fno-optimize-sibling-calls");
}

Test(without_tables, assembly) {
    build_handmade();
    expect_spinning(record(IN_USER_SPACE, "./handmade saves"), " saves_stack_pointer" FROM_MAIN);
    expect_spinning(record(IN_USER_SPACE, "./handmade unaligned"), " aligns calls_unaligned" FROM_MAIN);
    expect_spinning(record(IN_USER_SPACE, "./handmade endless"), " never_returns" FROM_MAIN);
}

Test(without_tables, the_epilogue_of_a_realigned_frame) {
    build_handmade();
    expect_stacks(record(IN_USER_SPACE, "./handmade epilogue"), "^leaves", "^leaves_realigned_frame!" FROM_MAIN "$", 0);
}

Test(without_tables, what_cannot_be_followed_is_truncated) {
    build_handmade();
    expect_spinning(record(IN_USER_SPACE, "./handmade lost"), " loses_frame \\.\\.\\.");
    expect_spinning(record(IN_USER_SPACE, "./handmade traced"), " replaces_return_address \\.\\.\\.");
}

Test(without_tables, a_fiber_or_a_signal_stack_is_whole) {
    build_handmade();
    expect_spinning(record(IN_USER_SPACE, "./handmade context"), "");
    expect_spinning(record(IN_USER_SPACE, "./handmade fiber"), "");
    expect_spinning(record(IN_USER_SPACE, "./handmade signal"), " handler [^ ]+!");
}

Test(without_tables, generated_code_is_read_from_the_process) {
    require_perf_events();
    require_ptrace();
    build_handmade();
    pid_t target = start("./handmade endlessly trampoline >output");
    EVENTUALLY(run("test -s output").status == 0);
    pid_t recorder = start_recorder(IN_USER_SPACE " -p %d", target);
    await_stack(";spin");
    stop_recorder(recorder);
    run_ok("mv out perf.data");
    expect_spinning(stacks_by("function", ""), " \\[jit [0-9]+\\]" FROM_MAIN);
}

Test(without_tables, generated_code_in_a_perf_data) {
    build_handmade();
    record_with_perf("./handmade framed", 8192);
    expect_spinning(stacks_by("function", ""), " \\[jit [0-9]+\\]" FROM_MAIN);
    record_with_perf("./handmade trampoline", 8192);
    expect_spinning(stacks_by("function", ""), " \\[jit [0-9]+\\] \\.\\.\\.");
    const char *map = kept(text_format("/tmp/perf-%ld.map", strtol(read_file("output", NULL), NULL, 10)));
    run_ok("cut -d' ' -f2- output >%s", map);
    const char *stacks = stacks_by("function", "");
    unlink(map);
    expect_spinning(stacks, " py::f:f.py" FROM_MAIN);
}

/* The trampolines came with Python 3.12. For an older one, this shows only that its stacks are whole. */
Test(without_tables, python_under_perf) {
    require_tool("python3");
    write_text("work.py",
               "import os\ndef f(n): return n if n < 2 else f(n - 1) + f(n - 2)\nprint(os.getpid(), f(27))\n");
    record_with_perf("python3 -X perf work.py", 32768);
    const char *stacks = stacks_by("function", "");
    bool has_map = unlink(kept(text_format("/tmp/perf-%ld.map", strtol(read_file("output", NULL), NULL, 10)))) == 0;
    expect_stacks(stacks, has_map ? "py::f:" : "_PyEval_EvalFrameDefault", " _start$", 10);
}

static void build_32_bit(void) {
    build_program("corners", "corners.c", "i686-linux-gnu-gcc", "-static");
}

TEST_BOTH(without_tables, a_32_bit_program) {
    const char *flags = text_equal(backend, "perf") ? IN_USER_SPACE : "--backend ptrace";
    build_32_bit();
    expect_stacks(record(flags, "./corners signal"), "^stuck!", "^stuck! handler [^ ]+! first_byte! main .* _start$",
                  0);
    expect_stacks(record(flags, "./corners vdso"), "clock_gettime", " read_clock main .* _start$", 0);
}

Test(without_tables, a_32_bit_program_in_a_perf_data) {
    build_32_bit();
    record_with_perf("./corners realigned", 8192);
    expect_stacks(stacks_by("function", ""), "^stuck!", "^stuck! realigned main .* _start$", 0);
}
