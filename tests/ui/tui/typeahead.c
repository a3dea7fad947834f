/* Keys that are typed while the browser is busy. Saving to a pipe that nobody reads keeps it so for any time. */
#include "record/formats/save.h"
#include "support/sketch.h"
#include "ui/tui/example.h"

#include <signal.h>
#include <sys/stat.h>

SCRATCH_SUITE(browser_typeahead);

static void hold_up(struct terminal *terminal) {
    mkfifo("pipe", 0600);
    terminal_press(terminal, "w pipe Enter");
    SCREEN_SHOWS(terminal, "saving [0-9.]+ s");
}

static void let_go(void) {
    run_ok("cat pipe > saved.tuiprof");
}

Test(browser_typeahead, old_rows_move_and_other_keys_wait_their_turn) {
    struct terminal *terminal = example_browse(100, 24);
    hold_up(terminal);
    terminal_press(terminal, "Down");
    SCREEN_SHOWS(terminal, "saving.*\n parse\n");
    terminal_press(terminal, "? / Reading Enter");
    SCREEN_SHOWS(terminal, "saving.*Reading the numbers");
    terminal_press(terminal, "q x X sort");
    SCREEN_SHOWS(terminal, "saving.*25.0% ▸ parse.*Drop stacks that match: sort");
    terminal_press(terminal, "Enter");
    SCREEN_SHOWS(terminal, "saving.*25.0% ▸ parse.*Next: x 'sort'");
    let_go();
    ASSERT_LACKS(SCREEN_SHOWS(terminal, " 55 samples"), "▸ (parse|std::sort)");
    terminal_press(terminal, "Ctrl-C");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_typeahead, a_flame_graph_moves_too) {
    struct terminal *terminal = example_browse(100, 24);
    terminal_press(terminal, "4 Home");
    hold_up(terminal);
    terminal_press(terminal, "Up Up Right Left");
    SCREEN_SHOWS(terminal, "saving.*▸render 60.0%.*\n render\n");
    let_go();
    SCREEN_SHOWS(terminal, "▸render 60.0%.*\n render\n[^\n]*call at");
}

Test(browser_typeahead, quitting_waits_for_a_save) {
    for (int is_signalled = 0; is_signalled < 2; is_signalled++) {
        struct terminal *terminal = example_browse(100, 24);
        hold_up(terminal);
        if (is_signalled)
            kill(terminal->pid, SIGTERM);
        else
            terminal_press(terminal, "w second.tuiprof Enter q");
        SCREEN_SHOWS(terminal, "saving.*Next:");
        let_go();
        cr_assert_eq(terminal_finish(terminal), is_signalled ? 128 + SIGTERM : 0);
        cr_assert_eq(number_in(run_json("tuiprof report --json saved.tuiprof"), "samples"), 100);
    }
    run_ok("cmp saved.tuiprof second.tuiprof");
}

/* Each burst keeps it behind its input for a while. Which frames show is up to the machine, but all must add up. */
Test(browser_typeahead, old_rows_are_marked_and_keep_their_own_total) {
    struct terminal *terminal = example_browse(100, 24);
    const char *screen = "";
    for (int tries = 0; !matches(screen, "out of date.*Next:"); tries++) {
        cr_assert_lt(tries, 2000);
        if (!strstr(screen, "out of date"))
            terminal_press(terminal,
                           "xuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxuxu");
        screen = terminal_screen(terminal);
    }
    ASSERT_MATCHES(screen, " 100 samples.* 25.0% +25.0% ▸ parse| 60 samples.* 41.7% +41.7% ▸ parse");
}

/* A side of a diff has no tabs, so nothing lies under its annotation. */
Test(browser_typeahead, leaving_a_diffs_annotation_before_it_shows) {
    example_write("before.tuiprof", 0);
    example_write("after.tuiprof", 30);
    struct terminal *terminal = terminal_start(100, 24, "tuiprof diff before.tuiprof after.tuiprof");
    SCREEN_SHOWS(terminal, "mix<int>");
    for (int turn = 0; turn < 200; turn++)
        terminal_press(terminal, "a Backspace");
    terminal_press(terminal, "w");
    SCREEN_SHOWS(terminal, "cannot be saved");
}

/* Ctrl-L changes nothing, but it waits for the rows, as a slow typist does. */
Test(browser_typeahead, keys_give_the_same_screen_however_fast) {
    static const char *const keys[] = {
        "I", "T", "T", "s",    "r",    "S",         "u",   "u",     "Backspace", "Tab",      "X 3 Enter", "M 1 Enter",
        "<", "1", "2", "Down", "Down", "PgDn",      "Up",  "Enter", "e",         "E",        "c",         "g",
        "f", "x", "m", "t",    "U",    "/ 2 Enter", "? q", "3 1",   "4 e 2",     "5 Space 1"};
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    sketch_random(&profile, 3, 400);
    cr_assert(save_profile(&profile, "sketch.tuiprof", &(struct error){0}));
    struct terminal *slow = terminal_start(100, 20, "tuiprof sketch.tuiprof");
    struct terminal *fast = terminal_start(100, 20, "tuiprof sketch.tuiprof");
    uint64_t seed = 5;
    for (int round = 0; round < 15; round++) {
        SCREEN_SHOWS(slow, "quit");
        SCREEN_SHOWS(fast, "quit");
        terminal_press(slow, "w other.tuiprof Enter");
        hold_up(fast);
        for (int count = 0; count < 16; count++) {
            const char *key = keys[random_below(&seed, random_below(&seed, 2) ? 13 : COUNT_OF(keys))];
            terminal_press(slow, kept(text_format("%s Ctrl-L", key)));
            terminal_press(fast, key);
        }
        let_go();
        terminal_press(slow, "Ctrl-L F end");
        terminal_press(fast, "Ctrl-L F end");
        /* A prompt shows at once, maybe over rows that are still to change. */
        for (int tries = 0; tries < 1000; tries++)
            if (text_equal(SCREEN_SHOWS(slow, "match: end"), SCREEN_SHOWS(fast, "match: end")))
                break;
        const char *expected = SCREEN_SHOWS(slow, "match: end");
        const char *found = SCREEN_SHOWS(fast, "match: end");
        for (int tries = 0; tries < 200 && !text_equal(found, expected); tries++) { /* a frame may come in parts */
            expected = terminal_screen(slow);
            found = terminal_screen(fast);
        }
        cr_assert_str_eq(found, expected, "round %d:\n%s\n%s", round, found, expected);
        terminal_press(slow, "Ctrl-U Enter");
        terminal_press(fast, "Ctrl-U Enter");
    }
}
