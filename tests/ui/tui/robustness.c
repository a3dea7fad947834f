/* The browser under signals, random keys, deep stacks and poor terminals. */
#include "core/base/buffer.h"
#include "ui/tui/example.h"

#include <signal.h>
#include <sys/resource.h>

SCRATCH_SUITE(browser_robustness);

Test(browser_robustness, signals_and_crashes_restore_the_terminal) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGABRT};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (size_t at = 0; at < COUNT_OF(signals); at++) {
        struct terminal *terminal = example_browse(80, 24);
        cr_assert(terminal->alternate_screen && !terminal->cursor_visible);
        kill(terminal->pid, signals[at]);
        cr_assert_eq(terminal_finish(terminal), 128 + signals[at]);
    }
}

Test(browser_robustness, suspends_and_resumes) {
    example_write("example.tuiprof", 0);
    struct terminal *terminal =
        terminal_start(80, 24, "sh -mc 'tuiprof example.tuiprof; echo suspended; read line; fg'");
    SCREEN_SHOWS(terminal, "mix<int>");
    terminal_press(terminal, "Ctrl-Z");
    SCREEN_SHOWS(terminal, "suspended");
    cr_assert(!terminal->alternate_screen && terminal->cursor_visible);
    terminal_press(terminal, "Enter");
    SCREEN_SHOWS(terminal, "mix<int>");
    terminal_press(terminal, "Down");
    SCREEN_SHOWS(terminal, "\n parse\n");
    terminal_press(terminal, "Ctrl-C");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_robustness, any_keys_at_any_size) {
    static const char *const keys[] = {
        "1",    "2",    "3",    "4", "5", "Up", "Down", "Down",  "Left",      "Right",  "Enter",    "Enter", "End",
        "Home", "PgDn", "PgUp", "e", "E", "C",  "c",    "g",     "I",         "T",      "s",        "f",     "x",
        "m",    "r",    "S",    "D", "d", "t",  "u",    "U",     "U",         "[",      "]",        "<",     ">",
        "%",    "a",    "V",    "i", "?", "n",  "N",    "Space", "Backspace", "Ctrl-T", "/ a Enter"};
    static const int sizes[][2] = {{1, 1}, {80, 3}, {2, 40}, {21, 9}, {45, 15}, {200, 2}, {120, 40}};
    uint64_t seed = 7;
    for (int diff = 0; diff < 2; diff++) {
        example_write("before.tuiprof", 0);
        example_write("after.tuiprof", 30);
        struct terminal *terminal =
            terminal_start(80, 24, "tuiprof %s before.tuiprof after.tuiprof", diff ? "diff" : "");
        SCREEN_SHOWS(terminal, "mix<int>");
        for (size_t size = 0; size < COUNT_OF(sizes); size++) {
            terminal_resize(terminal, sizes[size][0], sizes[size][1]);
            for (int count = 0; count < 200; count++)
                terminal_press(terminal, keys[random_below(&seed, COUNT_OF(keys))]);
            terminal_screen(terminal);
        }
        terminal_press(terminal, "1 1 U w");
        SCREEN_SHOWS(terminal, diff ? "cannot be saved" : "Save to: ");
        terminal_press(terminal, "Esc q");
        cr_assert_eq(terminal_finish(terminal), 0);
    }
}

Test(browser_robustness, deep_stacks) {
    SCOPED(buffer_free) struct buffer text = {0};
    for (int depth = 0; depth < 30000; depth++)
        buffer_format(&text, "f%d;", depth);
    buffer_add_text(&text, "bottom 1\n");
    write_text("deep.folded", buffer_text(&text));
    struct terminal *terminal = terminal_start(80, 24, "sh -c 'ulimit -s 512; exec tuiprof deep.folded'");
    SCREEN_SHOWS(terminal, "bottom");
    terminal_press(terminal, "E");
    SCREEN_SHOWS(terminal, "too many for all");
    terminal_press(terminal, "2");
    SCREEN_SHOWS(terminal, "f29999.*· bottom");
    terminal_press(terminal, "4");
    SCREEN_SHOWS(terminal, "▸bottom 100.0%\n▏f29999");
}

Test(browser_robustness, ascii_outside_utf8_locales) {
    setenv("LANG", "C", 1);
    struct terminal *terminal = example_browse(80, 24);
    terminal_press(terminal, "Enter");
    for (const char *byte = SCREEN_SHOWS(terminal, "- mix<int>.*`-- render"); *byte; byte++)
        cr_assert((unsigned char)*byte < 0x80);
}

/* The highest palette index on the screen, or -1 if it has no colours. */
static int highest_colour(const char *environment) {
    struct terminal *terminal = terminal_start(80, 24, "env %s tuiprof example.tuiprof", environment);
    SCREEN_SHOWS(terminal, "mix<int>");
    terminal_press(terminal, "4");
    SCREEN_SHOWS(terminal, "all 100.0%.*q quit");
    int highest = -1;
    for (int at = 0; at < 80 * 24; at++) {
        VTermScreenCell cell = terminal_cell(terminal, at % 80, at / 80);
        if (VTERM_COLOR_IS_INDEXED(&cell.fg))
            highest = GREATER(highest, cell.fg.indexed.idx);
        if (VTERM_COLOR_IS_INDEXED(&cell.bg))
            highest = GREATER(highest, cell.bg.indexed.idx);
    }
    terminal_press(terminal, "q");
    cr_assert_eq(terminal_finish(terminal), 0);
    return highest;
}

Test(browser_robustness, colours_are_those_that_the_terminal_has) {
    require_tool("tic");
    example_write("example.tuiprof", 0);
    write_text("sixteen", "sixteen|with 16 colours,\n\tcolors#16, pairs#256, use=tmux-256color,\n");
    run_ok("tic -o descriptions sixteen");
    cr_assert_geq(highest_colour(""), 16);
    int highest = highest_colour("TERMINFO=descriptions TERM=sixteen");
    cr_assert(highest > 0 && highest < 16, "%d", highest);
    highest = highest_colour("TERM=tmux");
    cr_assert(highest > 0 && highest < 8, "%d", highest);
    cr_assert_eq(highest_colour("NO_COLOR=1"), -1);
}
