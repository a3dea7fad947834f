/* Running out of memory ends the program with a message, a finished file and a usable terminal. */
#include "support/live.h"
#include "support/terminal.h"

SCRATCH_SUITE(exhaustion);

/* The sanitizers bring their own allocator, and take terabytes of address space. */
#ifndef SANITIZED

/* The main thread's allocations fail once the file "full" is there. */
#define WHEN_FULL "env LD_PRELOAD=$PWD/full.so tuiprof"

Test(exhaustion, a_recorder_fits_a_small_address_space) {
    require_perf_events();
    build_target(NULL);
    run_ok("ulimit -v 150000 && tuiprof record -o out -- ./target execed");
    row_named(run_json("tuiprof report --json out"), "^after_exec");
}

Test(exhaustion, the_file_is_finished_and_the_terminal_restored) {
    require_perf_events();
    build_target(NULL);
    build_program("full.so", "full_memory.c", NULL, "-shared -fPIC");
    pid_t target = start_target("spin");
    struct terminal *terminal = terminal_start(120, 24, WHEN_FULL " -o out -p %d", target);
    SCREEN_SHOWS(terminal, "burn \\(inlined\\)");
    write_text("full", "");
    SCREEN_SHOWS(terminal, "tuiprof: out of memory. What was recorded until then is in the file");
    cr_assert_eq(terminal_finish(terminal), 1);
    struct outcome report = run("tuiprof report out");
    ASSERT_MATCHES(report.out, "spins");
    ASSERT_MATCHES(report.err, "^[^\n]*ran out of memory.\n$");
    assert_untouched(target);
}

#endif
