/* The browser on running processes. */
#include "support/terminal.h"
#include "ui/text/figures.h"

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
    write_text("job",
               "printf '\\033[2J\\033[31mgreet%s\\033[0m\\n10%%\\r99%%\\na\\tb漢\\tc\\n' ings; ./costs 30; exit 3");
    struct terminal *terminal = terminal_start(80, 24, "tuiprof -- sh job");
    ASSERT_LACKS(SCREEN_SHOWS(terminal, "EXITED 3.*toil<1>"), "greetings");
    terminal_press(terminal, "o");
    SCREEN_SHOWS(terminal, "\n greetings\n 99%\n a {7}b漢 {5}c\n");
    terminal_press(terminal, "q q n");
    cr_assert_eq(terminal_finish(terminal), 0);
    cr_assert(access("profile.tuiprof", F_OK) != 0);
}

static bool is_traced(pid_t pid) {
    return !matches(read_file(kept(text_format("/proc/%d/status", pid)), NULL), "TracerPid:.0\n");
}

Test(browser_live, suspending_the_ptrace_sampler_frees_its_target) {
    build_program("app", "annotated.cpp", NULL, "");
    pid_t target = start("./app forever");
    write_text("editor", "#!/bin/sh\necho editing; read line\n");
    run_ok("chmod +x editor");
    /* A shell leaves a loop whose job stops, so the rounds are written out. */
    write_text("job", "again() { echo suspended $1; read line; fg; }\n"
                      "EDITOR=./editor tuiprof --backend ptrace -F 2000 $1\n"
                      "again 1; again 2; again 3; again 4; again 5; again 6; again 7\n");
    struct terminal *terminal = terminal_start(80, 24, "sh -m job %d", target);
    for (int round = 1; round <= 7; round++) {
        SCREEN_SHOWS(terminal, "LIVE.*stir<1>");
        if (round == 7) {
            terminal_press(terminal, "/ stir<1> Enter a v");
            SCREEN_SHOWS(terminal, "editing");
        }
        terminal_press(terminal, "Ctrl-Z");
        SCREEN_SHOWS(terminal, kept(text_format("suspended %d", round)));
        cr_assert(!is_traced(target));
        terminal_press(terminal, "Enter");
    }
    terminal_press(terminal, "Enter");
    SCREEN_SHOWS(terminal, "Annotate");
    terminal_press(terminal, "q n");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_live, wall_time_splits_into_on_and_off_the_cpu) {
    struct terminal *terminal = terminal_start(120, 24, "tuiprof --wall -- sleep 100");
    SCREEN_SHOWS(terminal, "LIVE +wall-clock.*(9[0-9]\\.[0-9]|100(\\.0)?)% [^\n]*nanosleep");
    terminal_press(terminal, "W");
    ASSERT_LACKS(SCREEN_SHOWS(terminal, " on-CPU "), "9[0-9]\\.[0-9]% of all");
    terminal_press(terminal, "W");
    SCREEN_SHOWS(terminal, " off-CPU .*Where.*(9[0-9]\\.[0-9]|100\\.0)% [^\n]*nanosleep");
    terminal_press(terminal, "q n");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_live, a_key_turns_waiting_time_on) {
    build_program("waiter", "live_waits.c", NULL, "-pthread");
    struct terminal *terminal = terminal_start(120, 24, "tuiprof -- ./waiter causes");
    SCREEN_SHOWS(terminal, "LIVE");
    EVENTUALLY(access("ready", F_OK) == 0);
    terminal_press(terminal, "W");
    SCREEN_SHOWS(terminal, "wall-clock \\(2/2\\).*% blocked.* 6 idle");
    terminal_resize(terminal, 80, 24);
    SCREEN_SHOWS(terminal, "^[^\n]*[0-9]% [a-z]+  6 idle[^\n]*\n[^\n]{70,80}\n");
    terminal_resize(terminal, 120, 24);
    terminal_press(terminal, "y");
    ASSERT_LACKS(SCREEN_SHOWS(terminal, "Waited for.*lock table_lock"), "has_work");
    terminal_press(terminal, "Z");
    SCREEN_SHOWS(terminal, "condition has_work");
    terminal_press(terminal, "y b Y");
    SCREEN_SHOWS(terminal, " blame .*running +runnable +blocked.*holder unknown");
    terminal_press(terminal, "q n");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_live, the_picker_attaches_and_w_saves_and_exports) {
    build_program("app", "annotated.cpp", NULL, "");
    const char *mark = kept(text_format("picked%dx", getpid()));
    pid_t target = start("./app %s", mark);
    struct terminal *terminal = terminal_start(100, 24, "tuiprof");
    SCREEN_SHOWS(terminal, mark);
    terminal_press(terminal, kept(text_format("/ %s Enter Enter", mark)));
    SCREEN_SHOWS(terminal, kept(text_format("app %d +LIVE.*stir<1>", target)));
    terminal_press(terminal, "p w Ctrl-U out.folded Enter");
    SCREEN_SHOWS(terminal, "Exported");
    ASSERT_MATCHES(read_file("out.folded", NULL), "main;(heavy|light);stir<1>");
    terminal_press(terminal, "w Enter");
    const char *screen = SCREEN_SHOWS(terminal, "Saved to profile.tuiprof");
    int saved = (int)number_in(run_json("tuiprof report --json profile.tuiprof"), "samples");
    ASSERT_MATCHES(screen, kept(text_format(" %s samples?", figure_count(saved).text)));
}

Test(browser_live, a_command_that_ends_at_once) {
    struct terminal *terminal = terminal_start(80, 24, "tuiprof -F 1 -- true");
    SCREEN_SHOWS(terminal, "EXITED");
    terminal_press(terminal, "2 3 a 4 5 1 q n");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_live, events_stand_side_by_side) {
    require_perf_events();
    build_program("app", "annotated.cpp", NULL, "");
    run_ok("tuiprof record -e cpu-clock,page-faults -o out -- ./app");
    double self = number_in(row_named(run_json("tuiprof report --json out"), "^stir<1>"), "self");
    struct terminal *terminal = terminal_start(100, 24, "tuiprof out");
    SCREEN_SHOWS(terminal, kept(text_format("Children +page-faults.* %s [^\n]*stir<1>", figure_percent(self).text)));
    terminal_press(terminal, "Tab");
    SCREEN_SHOWS(terminal, "page-faults \\(2/2\\).*Children +cpu-clock");
}

Test(browser_live, a_named_file_is_written_as_it_goes) {
    build_costs();
    pid_t target = start("./costs 1000000");
    struct terminal *terminal = terminal_start(120, 30, "tuiprof -o out -p %d", target);
    EVENTUALLY(terminal_screen(terminal) && matches(run("tuiprof report out").out, "toil<3>"));
    terminal_press(terminal, "q");
    SCREEN_SHOWS(terminal, "saved the profile to out");
    cr_assert_eq(terminal_finish(terminal), 0);
    ASSERT_LACKS(run("tuiprof report out").err, "ends early");
}

Test(browser_live, kill_ends_a_suspended_browser) {
    build_costs();
    pid_t target = start("./costs 1000000");
    write_text(
        "job",
        "sh -c 'echo $$ >pid; exec tuiprof $0' $1; bg; sleep 0.3; kill %1; kill -CONT %1; echo killed; read line\n");
    struct terminal *terminal = terminal_start(80, 24, "sh -m job %d", target);
    SCREEN_SHOWS(terminal, "LIVE.*toil");
    terminal_press(terminal, "Ctrl-Z");
    SCREEN_SHOWS(terminal, "killed");
    EVENTUALLY(terminal_screen(terminal) && !matches(run("ps -o stat= -p $(cat pid)").out, "[RSTD]"));
    cr_assert(access("profile.tuiprof", F_OK) == 0);
}

Test(browser_live, the_header_says_how_much_of_the_cpu_time_it_holds) {
    require_perf_events();
    pid_t target = start("sh -c 'while :; do /bin/true; done'");
    SCREEN_SHOWS(terminal_start(80, 24, "tuiprof -e cpu-clock -F 20 -p %d", target), "holds [0-9]+% of the CPU time");
}
