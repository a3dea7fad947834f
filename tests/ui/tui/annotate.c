/* The annotate view, on a terminal. */
#include "ui/tui/example.h"

SCRATCH_SUITE(annotate_view);

static void record(const char *source, const char *arguments) {
    require_perf_events();
    build_program("app", source, NULL, "");
    run_ok("tuiprof record -e cpu-clock:u -F 2000 -o out -- ./app %s", arguments);
}

static struct terminal *browse(int columns, int lines, const char *environment) {
    struct terminal *terminal = terminal_start(columns, lines, "env %s tuiprof out", environment);
    SCREEN_SHOWS(terminal, "unfolds into callers");
    return terminal;
}

static void annotate_named(struct terminal *terminal, const char *name) {
    terminal_press(terminal, kept(text_format("/ %s Enter a", name)));
    SCREEN_SHOWS(terminal, "Annotate");
}

static void quit(struct terminal *terminal) {
    terminal_press(terminal, "q");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(annotate_view, one_key_leads_to_the_hottest_line_under_std_sort) {
    record("word_count.cpp", "10");
    struct terminal *terminal = browse(80, 24, "");
    terminal_press(terminal, "a");
    SCREEN_SHOWS(terminal, "% 18 +state = \\(state \\^ state >> 29\\).*inlined into std::.*imul.*› scramble<24>");
    terminal_resize(terminal, 160, 50);
    SCREEN_SHOWS(terminal, "word_count.cpp +Cost +site 1 of [^\n]*inlined into std::");
    SCREEN_SHOWS(
        terminal,
        "inline chain.*std::__unguarded_partition<.*rank::[^\n]*word_count.cpp:45.*scramble<24> word_count.cpp:1[78]");
    terminal_press(terminal, "Esc");
    SCREEN_SHOWS(terminal, "1 Functions");
    quit(terminal);
}

static void examine_sites(int columns, int lines) {
    struct terminal *terminal = browse(columns, lines, "");
    terminal_press(terminal, "a");
    SCREEN_SHOWS(terminal, " stir<1> .*state \\* 6364136223846793005UL");
    SCREEN_SHOWS(terminal, "site 1 of 2, [0-9.]+%, inlined into heavy.*┌▸ imul.*└─ jne");
    terminal_press(terminal, "]");
    SCREEN_SHOWS(terminal, "site 2 of 2, [0-9.]+%, inlined into light");
    terminal_press(terminal, "M % s s");
    SCREEN_SHOWS(terminal, "% of profile.*imul +r");
    SCREEN_LACKS(terminal, "6364136223846793005UL");
    terminal_press(terminal, "Left");
    SCREEN_SHOWS(terminal, "6364136223846793005UL");
    SCREEN_LACKS(terminal, "imul");
    terminal_press(terminal, "s s");
    for (int size = 1; size < 12; size++) {
        terminal_resize(terminal, size * size, size);
        terminal_press(terminal, "Tab ]");
    }
    terminal_resize(terminal, columns, lines);
    terminal_press(terminal, "Right H");
    SCREEN_SHOWS(terminal, "imul.*samples here");
    quit(terminal);
}

Test(annotate_view, sites_and_panes_at_both_sizes) {
    record("annotated.cpp", "");
    examine_sites(80, 24);
    examine_sites(160, 50);
}

Test(annotate_view, the_hosts_instructions_are_dim) {
    record("annotated.cpp", "");
    struct terminal *terminal = browse(80, 50, "");
    terminal_press(terminal, "a s s");
    SCREEN_LACKS(terminal, "1 Functions|Child\\.");
    SCREEN_SHOWS(terminal, " ret.*samples here");
    int own = terminal_line_of(terminal, "movabs");
    int host = terminal_line_of(terminal, " ret");
    int address_column = 10;
    VTermScreenCell bright = terminal_cell(terminal, address_column, own);
    VTermScreenCell dim = terminal_cell(terminal, address_column, host);
    cr_assert(bright.chars[0] > ' ' && dim.chars[0] > ' ' && !vterm_color_is_equal(&bright.fg, &dim.fg));
    quit(terminal);
}

Test(annotate_view, enter_follows_and_escape_returns) {
    record("annotated.cpp", "");
    struct terminal *terminal = browse(160, 50, "");
    annotate_named(terminal, "^main");
    SCREEN_SHOWS(terminal, "call +heavy +returns to [0-9a-f]+.*samples below +returns to 0x[0-9a-f]+ +in heavy");
    terminal_press(terminal, "Enter");
    SCREEN_SHOWS(terminal, "\n heavy .*only as called from annotated.cpp:[0-9]+ in main");
    terminal_press(terminal, "Left H Enter");
    SCREEN_SHOWS(terminal, "\n stir<1> .*only as called from annotated.cpp:[0-9]+ in heavy.*Cost +inlined into heavy");
    terminal_press(terminal, "a");
    SCREEN_SHOWS(terminal, "site 1 of 2");

    terminal_press(terminal, "/ jne Enter");
    const char *jump = strstr(SCREEN_SHOWS(terminal, "/jne"), "jne ");
    const char *at_target = kept(text_format("\n %.6s ", strstr(jump, "0x")));
    SCREEN_LACKS(terminal, at_target);
    /* Esc ends the search before it does anything else. */
    terminal_press(terminal, "Esc Enter");
    SCREEN_SHOWS(terminal, at_target);
    terminal_press(terminal, "Esc");
    ASSERT_MATCHES(SCREEN_LACKS(terminal, at_target), "site 1 of 2");
    terminal_press(terminal, "Esc Esc Esc");
    SCREEN_SHOWS(terminal, "\n main  ");
    quit(terminal);
}

Test(annotate_view, a_tree_row_brings_its_call_path) {
    write_text("out", "main;a;leaf 1\nmain;b;leaf 3\n");
    struct terminal *terminal = browse(80, 24, "");
    terminal_press(terminal, "2 e a");
    SCREEN_SHOWS(terminal,
                 "leaf +self 75.0% +children 75.0%.*only on the path main › (… › )?(b › )?leaf.*no addresses");
    terminal_press(terminal, "a");
    SCREEN_SHOWS(terminal, "leaf +self 100.0%");
    quit(terminal);
}

Test(annotate_view, the_editor_gets_words_and_no_shell) {
    record("annotated.cpp", "");
    write_text("my editor", "#!/bin/sh\nprintf '%s|' \"$@\" > part && mv part arguments\n");
    run_ok("chmod +x 'my editor'");
    struct terminal *terminal = browse(80, 24, "EDITOR=\"'./my editor' -n ; touch ran\"");
    terminal_press(terminal, "a / 6364 Enter v");
    EVENTUALLY((terminal_screen(terminal), run("test -e arguments").status == 0));
    cr_assert_str_eq(read_file("arguments", NULL), "-n|;|touch|ran|+5|" PROGRAMS "/annotated.hpp|");
    SCREEN_SHOWS(terminal, "Annotate.*imul");
    quit(terminal);

    terminal = browse(80, 24, "EDITOR=no-such-editor");
    terminal_press(terminal, "a v");
    SCREEN_SHOWS(terminal, "no-such-editor");
    quit(terminal);
}

Test(annotate_view, live_costs_grow_under_a_still_cursor) {
    require_perf_events();
    build_program("app", "annotated.cpp", NULL, "");
    struct terminal *terminal = terminal_start(160, 50, "tuiprof %d", start("./app forever"));
    SCREEN_SHOWS(terminal, "Module[^\n]*\n[^\n]*stir<1>");
    terminal_press(terminal, "a");
    SCREEN_SHOWS(terminal, "site 1 of 2.*imul");
    terminal_press(terminal, "Left Home Down Down");
    const char *before = strstr(SCREEN_SHOWS(terminal, "annotated.hpp:4 +[0-9,]+ samples in all"), "annotated.hpp:4  ");
    before = strstr(before, " samples in all");
    while (before[-1] != ' ')
        before--;
    SCREEN_LACKS(terminal, kept(text_format(" %.*s samples in all", (int)strcspn(before, " "), before)));
    SCREEN_SHOWS(terminal, "annotated.hpp:4 +[0-9,]+ samples in all");
}

Test(annotate_view, a_line_row_opens_at_its_line) {
    record("annotated.cpp", "");
    struct terminal *terminal = browse(80, 24, "");
    terminal_press(terminal, "s");
    /* The hottest line of main is the call of heavy. */
    const char *line = run_ok("grep -n '= light(' " PROGRAMS "/annotated.cpp | cut -d: -f1");
    const char *place = kept(text_format("annotated.cpp:%ld", strtol(line, NULL, 10)));
    annotate_named(terminal, place);
    SCREEN_SHOWS(terminal, kept(text_format("call +light.*\n %s +[0-9,]+ samples in all", place)));
    quit(terminal);
}

Test(annotate_view, a_short_source_has_context_and_scrolls_sideways) {
    record("annotated.cpp", "");
    struct terminal *terminal = browse(60, 24, "");
    terminal_press(terminal, "a s");
    SCREEN_SHOWS(terminal, " 1 #pragma once.*── annotated.hpp.* 3 template <int Salt>[^\n]*…");
    terminal_press(terminal, "Right Right Right Right");
    SCREEN_SHOWS(terminal, " 3 ‹[^\n]*long steps\\) \\{");
    terminal_press(terminal, "Left Left Left Left");
    SCREEN_SHOWS(terminal, " 3 template <int Salt>");
    quit(terminal);
}

Test(annotate_view, hidden_callees_are_self_cost_from_a_line_row_too) {
    example_write("out", 0);
    struct terminal *terminal = browse(100, 24, "");
    terminal_press(terminal, "M mix|sort Enter s a");
    SCREEN_SHOWS(terminal, "\n render +self 60.0% +children 60.0%");
    quit(terminal);
}
