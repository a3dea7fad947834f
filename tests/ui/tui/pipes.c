/* The browser on standard input. */
#include "ui/text/figures.h"
#include "ui/tui/example.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

SCRATCH_SUITE(browser_pipes);

/* The pipe stays open until the test closes `writer`. */
static struct terminal *browse_pipe(int *writer) {
    cr_assert(mkfifo("pipe", 0600) == 0);
    *writer = open("pipe", O_RDWR | O_CLOEXEC);
    return terminal_start(100, 24, "tuiprof - < pipe");
}

Test(browser_pipes, perf_shows_before_its_pipe_ends) {
    require_tool("perf");
    require_perf_events();
    build_program("app", "annotated.cpp", NULL, "");
    run_ok("perf record -q -N -e cpu-clock:u -F 499 -o - ./app > stream");
    double samples = number_in(run_json("tuiprof report --json stream"), "samples");
    int writer;
    struct terminal *terminal = browse_pipe(&writer);
    run_ok("head -c 16 stream > pipe");
    SCREEN_SHOWS(terminal, "Waiting for samples");
    /* The decoder holds each round back until the next has ended, so two empty ones follow. */
    run_ok("tail -c +17 stream > pipe; printf 'D\\0\\0\\0\\0\\0\\10\\0%%.0s' 1 2 > pipe");
    cr_assert(samples > 0);
    SCREEN_SHOWS(terminal, kept(text_format("LIVE[^\n]* %s samples.*stir<1>", figure_count(samples).text)));
    static const char stray[] = "\033[20;60Hstray\n\n\n\n\n\n\n\n";
    cr_assert(write(terminal->slave, stray, strlen(stray)) > 0);
    terminal_screen(terminal);
    ASSERT_LACKS(SCREEN_SHOWS(terminal, "^[^\n]*LIVE.*q quit"), "stray");
    close(writer);
    SCREEN_SHOWS(terminal, "ENDED");
    terminal_press(terminal, "q y");
    cr_assert_eq(terminal_finish(terminal), 0);
    cr_assert_eq(number_in(run_json("tuiprof report --json profile.tuiprof"), "samples"), samples);
}

Test(browser_pipes, our_own_chunks_show_before_their_pipe_ends) {
    example_write("example.tuiprof", 0);
    int writer;
    struct terminal *terminal = browse_pipe(&writer);
    run_ok("head -c -20 example.tuiprof > pipe"); /* all but its end */
    SCREEN_SHOWS(terminal, "LIVE.*40.0% +40.0% ▸ mix<int>");
    close(writer);
    SCREEN_SHOWS(terminal, "ENDED.*40.0% +40.0% ▸ mix<int>.*ends early");
    terminal_press(terminal, "q");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_pipes, other_formats_open_when_the_pipe_ends) {
    example_write("example.tuiprof", 0);
    run_ok("for format in pprof folded; do tuiprof export --format $format -o example.$format example.tuiprof; done");
    static const char *const formats[] = {"tuiprof", "pprof", "folded"};
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        struct terminal *terminal = terminal_start(80, 24, "sh -c 'cat example.%s | tuiprof -'", formats[at]);
        SCREEN_SHOWS(terminal, "40.0% +40.0% ▸ mix<int>");
        terminal_press(terminal, "q");
        cr_assert_eq(terminal_finish(terminal), 0);
    }
}

Test(browser_pipes, a_load_can_be_cancelled) {
    int writer;
    struct terminal *terminal = browse_pipe(&writer);
    run_ok("echo 'main;unfinished 1' > pipe");
    SCREEN_SHOWS(terminal, "loading.*Reading.*Esc cancels");
    terminal_press(terminal, "Esc");
    cr_assert_eq(terminal_finish(terminal), 1);
}

Test(browser_pipes, an_empty_pipe_is_called_so) {
    struct terminal *terminal = terminal_start(100, 24, "sh -c 'true | tuiprof -'");
    cr_assert_eq(terminal_finish(terminal), 1);
    SCREEN_SHOWS(terminal, "standard input is empty");
}
