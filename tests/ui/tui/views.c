/* Each view of a profile whose every number is known. */
#include "record/formats/save.h"
#include "support/sketch.h"
#include "ui/tui/example.h"

SCRATCH_SUITE(browser_views);

/* A test that runs on a small screen and on a large one. */
#define SCREEN_TEST(name)                                                                                              \
    static void name(int columns, int lines);                                                                          \
    Test(browser_views, name##_80x24) {                                                                                \
        name(80, 24);                                                                                                  \
    }                                                                                                                  \
    Test(browser_views, name##_160x50) {                                                                               \
        name(160, 50);                                                                                                 \
    }                                                                                                                  \
    static void name(int columns, int lines)

SCREEN_TEST(function_list) {
    struct terminal *terminal = example_browse(columns, lines);
    SCREEN_SHOWS(terminal,
                 "Self▼.*\n +40.0% +40.0%[^\n]*mix<int> \\(inlined\\).*25.0%[^\n]*parse.*20.0%[^\n]*std::sort");
    terminal_press(terminal, "Enter Down");
    SCREEN_SHOWS(terminal, "40.0%[^\n]*└─▾ render +sketch.cpp:20.*40.0%[^\n]*· main +sketch.cpp:10");
    terminal_press(terminal, "Down");
    /* The sketch puts main's first call at this return address. */
    SCREEN_SHOWS(terminal, "call at sketch.cpp:10 +return address 0x1040");
    terminal_press(terminal, "Up c");
    SCREEN_SHOWS(terminal, "Children▼.*100.0%[^\n]*main.*60.0%[^\n]*render.*\n render\n");
    terminal_press(terminal, "Right");
    SCREEN_SHOWS(terminal, "render.*40.0%[^\n]*├─· mix<int>.*20.0%[^\n]*└─· std::sort");
    terminal_press(terminal, "q");
    cr_assert_eq(terminal_finish(terminal), 0);
}

SCREEN_TEST(top_down) {
    struct terminal *terminal = example_browse(columns, lines);
    terminal_press(terminal, "Down 2");
    SCREEN_SHOWS(terminal, "100.0%[^\n]*▾ main.*60.0%[^\n]*▸ render.*35.0%[^\n]*▾ load.*25.0%[^\n]*parse.*\n parse\n");
    terminal_press(terminal, "C");
    SCREEN_LACKS(terminal, "render");
    terminal_press(terminal, "/ sort Enter");
    SCREEN_SHOWS(terminal, "▾ render.*\n std::sort<int\\*>\n");
}

SCREEN_TEST(callers_and_callees) {
    struct terminal *terminal = example_browse(columns, lines);
    terminal_press(terminal, "3 Up Enter");
    SCREEN_SHOWS(terminal,
                 "Callers +60.0% +100.0%[^\n]*main.*● render.*Callees +40.0% +66.7%[^\n]*mix<int>.*20.0% +33.3%");
    terminal_press(terminal, "Esc");
    SCREEN_SHOWS(terminal, "● mix<int>");
}

SCREEN_TEST(flame_graph) {
    struct terminal *terminal = example_browse(columns, lines);
    terminal_press(terminal, "4");
    SCREEN_SHOWS(terminal, "▸mix<int> 40.0% +▏std::sort.*\n▏render 60.0% +▏load 35.0%.*\n▏main 100.0%\n▏all");
    int line = terminal_line_of(terminal, "render 60");
    cr_assert_eq(terminal_cell(terminal, columns * 60 / 100, line).chars[0], 0x258f,
                 "load starts at 60%% of the width");
    terminal_press(terminal, "Down Right Enter");
    SCREEN_SHOWS(terminal, "zoomed.*▏parse 25.0% +▏mix<char> 10.0%\n▸load 35.0%\n");
    terminal_press(terminal, "Esc / mix Enter");
    SCREEN_SHOWS(terminal, "50.0% matched");
    terminal_press(terminal, "Esc g v");
    SCREEN_SHOWS(terminal, "inverted.*all 100.0%\n▸mix<int> 40.0% +▏parse 25.0%.*\n▏render 40.0% +▏load 25.0%");
}

SCREEN_TEST(threads) {
    struct terminal *terminal = example_browse(columns, lines);
    terminal_press(terminal, "5");
    SCREEN_SHOWS(terminal, "65.0% +65.0 ms +1 thread1 +(▇|▆|▅|▄).*35.0% +35.0 ms +2 thread2 {30}");
    terminal_press(terminal, "Down Enter");
    SCREEN_SHOWS(terminal, "35.0% of all.*all › thread thread2 2.*57.1%[^\n]*std::sort");
    terminal_press(terminal, "%");
    SCREEN_SHOWS(terminal, "20.0%[^\n]*std::sort");
    terminal_press(terminal, "% u 5 Left [ 1");
    SCREEN_SHOWS(terminal, "all › from 0.09.*100.0% +100.0%[^\n]*walk");
}

SCREEN_TEST(diff) {
    example_write("before.tuiprof", 0);
    example_write("after.tuiprof", 160);
    struct terminal *terminal = terminal_start(columns, lines, "tuiprof diff before.tuiprof after.tuiprof");
    SCREEN_SHOWS(terminal, "100 ms → 260 ms.*40.0 ms +200 ms +\\+160 ms +×5.0 ▸ mix<int>.*25.0 ms +25.0 ms +· ");
    terminal_press(terminal, "2");
    SCREEN_SHOWS(terminal, "100 ms +260 ms +\\+160 ms[^\n]*main.*60.0 ms +220 ms +\\+160 ms[^\n]*render");
    terminal_press(terminal, "4");
    SCREEN_SHOWS(terminal, "▏render \\+160 ms.*▏main \\+160 ms");
    terminal_press(terminal, "1 %");
    SCREEN_SHOWS(terminal, "40.0% +76.9% +\\+36.9 pt");
}

SCREEN_TEST(pages) {
    struct terminal *terminal = example_browse(columns, lines);
    terminal_press(terminal, "?");
    SCREEN_SHOWS(terminal, "Help.*Enter \\+ +Fold or unfold");
    terminal_press(terminal, "q i");
    SCREEN_SHOWS(terminal, "100.0% of the stacks reach their root.*cpu-clock +100 samples, 100 ms");
    terminal_press(terminal, "Esc V");
    SCREEN_SHOWS(terminal, "In full\n mix<int>.*module +/bin/sketch");
}

SCREEN_TEST(picker) {
    example_write("example.tuiprof", 0);
    start("sleep 987");
    struct terminal *terminal = terminal_start(columns, lines, "tuiprof");
    SCREEN_SHOWS(terminal, "Recordings +tuiprof[^\n]*example.tuiprof.*Processes");
    terminal_press(terminal, "/ sleep Space 987 Enter");
    SCREEN_SHOWS(terminal, "% CPU +sleep 987");
    terminal_press(terminal, "Home Enter");
    SCREEN_SHOWS(terminal, "40.0%[^\n]*mix<int>");
}

Test(browser_views, toggles_keep_the_cursor_on_its_function) {
    struct terminal *terminal = example_browse(80, 24);
    terminal_press(terminal, "/ char Enter Esc I");
    SCREEN_SHOWS(terminal, "inlines off.*\n load\n");
    terminal_press(terminal, "I");
    SCREEN_SHOWS(terminal, "\n mix<char>\n");
    terminal_press(terminal, "T T");
    SCREEN_SHOWS(terminal, "50.0% +50.0% ▸ mix<…>.*\n mix<…>\n");
    terminal_press(terminal, "Enter");
    SCREEN_SHOWS(terminal, "40.0% ├─▸ mix<int>.*10.0% └─▸ mix<char>");
}

Test(browser_views, transforms_stack_and_undo) {
    struct terminal *terminal = example_browse(100, 24);
    terminal_press(terminal, "x");
    SCREEN_SHOWS(terminal, "60.0% of all.*all › drop mix<int>.*41.7%[^\n]*parse");
    terminal_press(terminal, "S");
    SCREEN_SHOWS(terminal, "drop mix<int> › hide standard library.*33.3% +33.3% ▸ render");
    terminal_press(terminal, "F ( Enter");
    SCREEN_SHOWS(terminal, "is not a regular expression");
    terminal_press(terminal, "u u");
    SCREEN_LACKS(terminal, "all ›");
    terminal_press(terminal, "s");
    SCREEN_SHOWS(terminal, "50.0% +50.0% ▸ /src/sketch.cpp:30");
}

Test(browser_views, mouse) {
    struct terminal *terminal = example_browse(80, 24);
    terminal_drag(terminal, 40, 40, 5);
    SCREEN_SHOWS(terminal, "\n parse\n");
    terminal_drag(terminal, 18, 18, 5);
    SCREEN_SHOWS(terminal, "▾ parse.*└─▾ load");
    terminal_drag(terminal, 1, 14, 1);
    SCREEN_SHOWS(terminal, "20.0% of all.*0.000 to 0.020 s.*100.0% +100.0% ▸ mix<int>");
}

Test(browser_views, events_stand_side_by_side) {
    example_write("example.tuiprof", 0);
    write_text("other.folded", "main;parse 3\nmain;load 1\n");
    struct terminal *terminal = terminal_start(120, 24, "tuiprof example.tuiprof other.folded");
    SCREEN_SHOWS(terminal, "cpu-clock \\(1/2\\).*40.0% +40.0% +· ");
    terminal_press(terminal, "Tab");
    SCREEN_SHOWS(terminal, "\\(2/2\\).*cpu-clock.*75.0% +75.0% +· [^\n]*parse");
}

Test(browser_views, a_line_row_has_its_own_busiest_thread) {
    struct terminal *terminal = example_browse(100, 24);
    terminal_press(terminal, "s / :60 Enter t");
    SCREEN_SHOWS(terminal, " 35.0% of all ");
}

Test(browser_views, a_line_row_carries_from_view_to_view) {
    struct terminal *terminal = example_browse(100, 24);
    terminal_press(terminal, "End s");
    SCREEN_SHOWS(terminal, "\n /src/sketch.cpp:30\n");
    terminal_press(terminal, "/ :60 Enter Esc 2");
    SCREEN_SHOWS(terminal, "outermost.*▾ /src/sketch.cpp:21.*\n /src/sketch.cpp:60\n");
    terminal_press(terminal, "Up 3");
    SCREEN_SHOWS(terminal, "● /src/sketch.cpp:21");
    terminal_press(terminal, "4");
    SCREEN_SHOWS(terminal, "▸/src/sketch.cpp:21");
    terminal_press(terminal, "/ :50 Enter Esc 1");
    SCREEN_SHOWS(terminal, "Self▼.*\n /src/sketch.cpp:50\n");
}

Test(browser_views, sort_chooses_the_first_rows) {
    example_write("example.tuiprof", 0);
    SCREEN_SHOWS(terminal_start(80, 24, "tuiprof --sort dso example.tuiprof"),
                 "Module  unfolds[^\n]*\n[^\n]* sketch\n");
    SCREEN_SHOWS(terminal_start(80, 24, "tuiprof --sort comm example.tuiprof"), "TID Thread");
}

Test(browser_views, a_diff_says_whose_code_it_shows) {
    example_write("before.tuiprof", 0);
    example_write("after.tuiprof", 60);
    struct terminal *terminal = terminal_start(80, 24, "tuiprof diff before.tuiprof after.tuiprof");
    SCREEN_SHOWS(terminal, "mix<int>");
    terminal_press(terminal, "a");
    SCREEN_SHOWS(terminal, "^ AFTER, unfiltered.*mix<int> +self 62.5%");
    terminal_press(terminal, "b");
    SCREEN_SHOWS(terminal, "^ BEFORE, unfiltered.*mix<int> +self 40.0%");
    terminal_resize(terminal, 160, 24);
    SCREEN_SHOWS(terminal, "self 40.0%[^\n]*self 62.5%");
    terminal_press(terminal, "3");
    SCREEN_SHOWS(terminal, "elapsed.*↓ main.*Callers +40.0 ms +100 ms +\\+60.0 ms[^\n]*render.*● mix<int>");
    terminal_press(terminal, "5");
    SCREEN_SHOWS(terminal, "Threads, by name\n[^\n]*\\+60.0 ms");
}

Test(browser_views, a_long_sample_fills_the_time_before_it) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    for (int sample = 0; sample < 6; sample++)
        sketch_sample(&profile, "main;wait", 1000000, 1);
    cr_assert(save_profile(&profile, "sparse", &(struct error){0}));
    SCREEN_SHOWS(terminal_start(80, 24, "tuiprof sparse"), "\n (▇){70} +5.00 ms\n");
}

Test(browser_views, shortened_rows_keep_what_differs) {
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    static const char *const kinds[] = {"int, short", "int, long", "float, short"};
    for (size_t at = 0; at < COUNT_OF(kinds); at++)
        sketch_sample(&profile, kept(text_format("main;fold<%0*d, %s>", 90, 0, kinds[at])), 1000000, 1);
    cr_assert(save_profile(&profile, "long", &(struct error){0}));
    struct terminal *terminal = terminal_start(80, 24, "tuiprof long");
    SCREEN_SHOWS(terminal, "fold<…> ‹int, short›");
    SCREEN_SHOWS(terminal, "fold<…> ‹int, long›");
    SCREEN_SHOWS(terminal, "fold<…> ‹float›");
}

Test(browser_views, a_function_whose_cost_moved_into_a_callee_is_not_gone) {
    static const char *const stacks[][2] = {{"main;moved", "main;removed"}, {"main;moved;inner", "main"}};
    for (size_t side = 0; side < COUNT_OF(stacks); side++)
        write_text(side ? "after" : "before", kept(text_format("%s 90\n%s 50\n", stacks[side][0], stacks[side][1])));
    struct terminal *terminal = terminal_start(100, 24, "tuiprof diff before after");
    SCREEN_SHOWS(terminal, "-100% ▸ moved");
    SCREEN_SHOWS(terminal, "gone ▸ removed");
}
