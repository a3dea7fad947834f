/* Rows of text fit a terminal's line, and are whole in a pipe. */
#include "support/terminal.h"

SCRATCH_SUITE(text_width);

Test(text_width, long_names_are_shortened_only_on_a_terminal) {
    run_ok(
        "{ printf 'main;'; seq -s ';' 30 | tr -d '\\n'; printf ';ns::run<'; printf 'std::pair<int, %%.0s' $(seq 300); "
        "printf int; printf '>%%.0s' $(seq 301); echo '_[i] 5'; } > long");
    cr_assert_gt(strlen(run_ok("tuiprof report long | grep ns::run")), 4800);
    static const char *const commands[] = {"report -g caller --percent-limit 1 long",
                                           "diff --stdio -g caller --percent-limit 1 long long"};
    for (size_t at = 0; at < COUNT_OF(commands); at++) {
        struct terminal *terminal = terminal_start(90, 50, "tuiprof %s", commands[at]);
        cr_assert_eq(terminal_finish(terminal), 0);
        SCREEN_SHOWS(terminal, "ns::run<[^\n]*> \\(inlined\\)\n.*main\n");
        /* No row goes on in a second line. */
        cr_assert_eq(terminal_line_of(terminal, "main$") - terminal_line_of(terminal, "ns::run"), 31, "%s",
                     terminal_screen(terminal));
    }
}
