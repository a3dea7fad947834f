#include "support/terminal.h"

#include <signal.h>
#include <unistd.h>

SCRATCH_SUITE(browser_live);

static void build_costs(void) {
    require_perf_events();
    build_program("costs", "costs.cpp costs_other.cpp", NULL, NULL);
}

Test(browser_live, attaches_pauses_and_leaves_the_target_alone) {
    build_costs();
    pid_t target = start("./costs 1000000");
    struct terminal *terminal = terminal_start(120, 30, "tuiprof %d", target);
    SCREEN_SHOWS(terminal, "LIVE.*toil<3>");
    terminal_press(terminal, "/ toil<3> Enter Esc Enter p");
    SCREEN_SHOWS(terminal, "PAUSED.*▾ lab::toil<3>.*descend");
    int line = terminal_line_of(terminal, "▾ lab::toil<3>");
    /* The header goes on saying what the symbolizer does. */
    const char *paused = strchr(terminal_screen(terminal), '\n');
    sleep_seconds(0.4);
    cr_assert_str_eq(strchr(terminal_screen(terminal), '\n'), paused);
    terminal_press(terminal, "p");
    SCREEN_SHOWS(terminal, "LIVE.*▾ lab::toil<3>.*\n lab::toil<3>");
    cr_assert_leq(terminal_line_of(terminal, "▾ lab::toil<3>"), line, "the cursor is never pushed down");
    terminal_press(terminal, "q");
    SCREEN_SHOWS(terminal, "Save to profile.tuiprof before quitting");
    terminal_press(terminal, "y");
    cr_assert_eq(terminal_finish(terminal), 0);
    cr_assert_gt(number_in(row_named(run_json("tuiprof report --json profile.tuiprof"), "toil<3>"), "self"), 0);
    ASSERT_MATCHES(read_file(kept(text_format("/proc/%d/status", target)), NULL), "State:.R");
}

Test(browser_live, a_dropped_connection_saves_the_profile) {
    build_costs();
    struct terminal *terminal = terminal_start(80, 24, "tuiprof -- ./costs 1000000");
    SCREEN_SHOWS(terminal, "LIVE.*toil<1>");
    close(terminal->slave);
    close(terminal->master);
    cr_assert_eq(finish(terminal->pid), 128 + SIGHUP);
    cr_assert_gt(number_in(row_named(run_json("tuiprof report --json profile.tuiprof"), "toil<1>"), "self"), 0);
}

Test(browser_live, output_is_read_on_request) {
    build_costs();
    write_text("job", "printf '\\033[2J\\033[31mgreet%s\\033[0m\\n10%%\\r99%%\\n' ings; ./costs 30; exit 3");
    struct terminal *terminal = terminal_start(80, 24, "tuiprof -- sh job");
    ASSERT_LACKS(SCREEN_SHOWS(terminal, "EXITED 3.*toil<1>"), "greetings");
    terminal_press(terminal, "o");
    SCREEN_SHOWS(terminal, "\n greetings\n 99%\n");
    terminal_press(terminal, "q q n");
    cr_assert_eq(terminal_finish(terminal), 0);
    cr_assert(access("profile.tuiprof", F_OK) != 0);
}
