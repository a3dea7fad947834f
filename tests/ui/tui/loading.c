/* Opening a large file. A second file, which is a pipe, holds the load up for any time. */
#include "support/perf_writer.h"
#include "support/terminal.h"

#include <sys/stat.h>

SCRATCH_SUITE(browser_loading);

enum {
    SAMPLES = 320000,
    SAMPLES_A_ROUND = 1000,
    FINISHED_ROUND = 68,
};

/* Three samples in four are in main. The times are irregular, so that our own format cannot shrink them away. */
static void write_large_files(void) {
    build_program("app", "annotated.cpp", NULL, "-no-pie");
    uint64_t places[] = {address_of_symbol("app", "main"), address_of_symbol("app", "_start")};
    SCOPED(perf_writer_free) struct perf_writer writer = {0};
    perf_writer_add_event(&writer, "cycles", (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN});
    perf_writer_add_program(&writer, "app");
    uint64_t seed = 1;
    for (int at = 1; at <= SAMPLES; at++) {
        writer.time += (uint64_t)random_below(&seed, 1 << 30) << 12 | random_below(&seed, 1 << 12);
        perf_writer_add_sample(&writer, (struct written_sample){places[at % 4 == 0]});
        if (at % SAMPLES_A_ROUND == 0)
            perf_writer_add_record(&writer, FINISHED_ROUND, 0, (struct words){0});
    }
    perf_writer_save_file(&writer);
    cr_assert(mkfifo("pipe", 0600) == 0);
}

static struct terminal *browse_start(const char *file) {
    struct terminal *terminal = terminal_start(100, 24, "tuiprof %s pipe", file);
    const char *screen = SCREEN_SHOWS(terminal, "PARTIAL, loading.* 75.0% . main.* 25.0% . _start.*Esc cancels");
    ASSERT_LACKS(screen, " 320,000 samples|ends early");
    return terminal;
}

Test(browser_loading, first_rows_show_and_keys_wait_for_the_whole) {
    write_large_files();
    run_ok("tuiprof export -o own.tuiprof perf.data && truncate -s 17M own.tuiprof");
    static const char *const files[] = {"perf.data", "own.tuiprof"};
    for (size_t at = 0; at < COUNT_OF(files); at++) {
        struct terminal *terminal = browse_start(files[at]);
        terminal_press(terminal, "Down x");
        SCREEN_SHOWS(terminal, "PARTIAL, loading.*\n _start\n.*Next: x");
        run_ok("echo 'other 1' > pipe");
        ASSERT_LACKS(SCREEN_SHOWS(terminal, " 240,000 samples.*drop _start"), "PARTIAL");
        terminal_press(terminal, "q");
        cr_assert_eq(terminal_finish(terminal), 0);
    }
}

Test(browser_loading, folded_stacks_show_their_first_whole_lines) {
    run_ok("mkfifo pipe && awk 'BEGIN { for (n = 0; n < 400000; n++) "
           "print \"main 3000000000000\\n_start 1000000000000\\n#\", n %% 7 * 111111 }' >large.folded");
    struct terminal *terminal = browse_start("large.folded");
    run_ok("echo 'other 1' > pipe");
    ASSERT_LACKS(SCREEN_SHOWS(terminal, "75.0% +main .*25.0% +_start .*<0.1% +other "), "PARTIAL");
    terminal_press(terminal, "q");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_loading, it_can_be_left_at_any_time) {
    write_large_files();
    static const struct {
        const char *keys;
        int status;
    } ways[] = {{"Down ? Esc Esc", 1}, {"T x q", 0}, {"i Ctrl-C", 0}};
    for (size_t at = 0; at < COUNT_OF(ways); at++) {
        struct terminal *terminal = browse_start("perf.data");
        terminal_press(terminal, ways[at].keys);
        cr_assert_eq(terminal_finish(terminal), ways[at].status, "%s", ways[at].keys);
    }
}

Test(browser_loading, reading_code_can_be_given_up_and_tried_again) {
    write_large_files();
    struct terminal *terminal = terminal_start(100, 24, "tuiprof perf.data");
    terminal_press(terminal, "a Backspace Down");
    SCREEN_SHOWS(terminal, " 320,000 samples.*Functions.*\n _start\n");
    terminal_press(terminal, "Up a");
    SCREEN_SHOWS(terminal, "Annotate.*annotated.cpp.*100.0%[^\n]* [a-z]{3,}");
    terminal_press(terminal, "q");
    cr_assert_eq(terminal_finish(terminal), 0);
}
