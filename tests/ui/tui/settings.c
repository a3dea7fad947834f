/* The settings file and the themes. */
#include "ui/tui/config/settings.h"
#include "ui/tui/config/theme.h"
#include "ui/tui/example.h"

SCRATCH_SUITE(browser_settings);

static void write_settings(const char *text) {
    run_ok("mkdir -p .config/tuiprof/themes");
    write_text(".config/tuiprof/settings.ini", text);
}

Test(browser_settings, as_users_save_them) {
    write_settings(
        "\xef\xbb\xbf# mine\r\n[ Browser ]\r\n  Sort = Children  # by default\r\n\tINLINES: Off ; why not\r\n"
        "theme = \"Color_Blind\"\r\n\r\n[KEYS]\r\nUnfold_All = ctrl+e,\u00a0Z\r\nup = e");
    SCOPED(settings_free) struct settings settings;
    struct error error;
    cr_assert(settings_load(&settings, &error), "%s", error.text);
    cr_assert(settings.children && !settings.inlines);
    cr_assert(keymap_holds(&settings.keymap, ACTION_UNFOLD_ALL, KEYCODE_CONTROL('e')));
    cr_assert(keymap_holds(&settings.keymap, ACTION_UNFOLD_ALL, 'Z') &&
              !keymap_holds(&settings.keymap, ACTION_UNFOLD_ALL, 'E'));
    cr_assert(keymap_holds(&settings.keymap, ACTION_UP, 'e') &&
              !keymap_holds(&settings.keymap, ACTION_UNFOLD_HOTTEST, 'e'));
}

Test(browser_settings, mistakes_name_file_and_line) {
    static const char *const cases[][2] = {
        {"\nsort = size\n", "settings.ini:2: sort cannot be 'size'.*self, children"},
        {"[browser]\n\nsrot = self\n", "settings.ini:3: 'srot' is not a setting"},
        {"[keys]\nquit = Hyper-Q\n", "settings.ini:2: 'Hyper-Q' is not a key"},
        {"[keys]\nquit\nup = ?? \n", "settings.ini:2: expected 'name = value'"},
        {"theme = mine\n", "settings.ini:1: .*mine.ini:3: 'redd' is no colour"},
        {"theme = none\n", "settings.ini:1: there is no theme 'none'.*light.*mine"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        write_settings(cases[at][0]);
        write_text(".config/tuiprof/themes/mine.ini", "[colors]\ndim = #808080\nhot = bold redd\n");
        SCOPED(settings_free) struct settings settings;
        struct error error;
        cr_assert_not(settings_load(&settings, &error));
        ASSERT_MATCHES(error.text, cases[at][1]);
    }
}

Test(browser_settings, settings_and_themes_reach_the_screen) {
    write_settings("view = flame\ntheme = mine\n[keys]\nquit = Q\n");
    write_text(".config/tuiprof/themes/mine.ini", "base = light\nheader = white on #ff0000\n");
    struct terminal *terminal = example_browse(80, 24);
    SCREEN_SHOWS(terminal, "render 60.0%.*Q quit");
    cr_assert_eq(terminal_cell(terminal, 0, 0).bg.indexed.idx, 196);
    cr_assert_eq(terminal_cell(terminal, 79, 2).bg.indexed.idx, 231);
    terminal_press(terminal, "Ctrl-T");
    SCREEN_SHOWS(terminal, "Theme: dark");
    terminal_press(terminal, "Q");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(browser_settings, no_color) {
    setenv("NO_COLOR", "1", 1);
    struct terminal *terminal = example_browse(80, 24);
    cr_assert(terminal_cell(terminal, 30, 4).attrs.reverse, "the selected row still shows");
    for (int cell = 0; cell < 80 * 24; cell++) {
        VTermScreenCell look = terminal_cell(terminal, cell % 80, cell / 80);
        cr_assert(VTERM_COLOR_IS_DEFAULT_FG(&look.fg) && VTERM_COLOR_IS_DEFAULT_BG(&look.bg));
    }
}

Test(browser_settings, the_manual_and_the_themes_are_in_step_with_the_tables) {
    const char *settings = read_file(SOURCE_DIR "/man/tuiprof-settings.5", NULL);
    for (size_t at = 0; at < ACTION_COUNT; at++)
        cr_expect(strstr(settings, kept(text_format(".It Ic %s No = Li \"\\&%s\"\n%s.\n", action_rows[at].name,
                                                    action_rows[at].keys, action_rows[at].help))),
                  "%s", action_rows[at].name);
    const char *manual = read_file(SOURCE_DIR "/man/tuiprof-theme.5", NULL);
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        ASSERT_MATCHES(manual, kept(text_format("\n\\.It Ic[^\n]* %s[ \n]", role_names[role])));
        ASSERT_MATCHES(read_file(SOURCE_DIR "/themes/dark.ini", NULL),
                       kept(text_format("\n%s = .*\n%s = ", role_names[role], role_names[role])));
        ASSERT_MATCHES(read_file(SOURCE_DIR "/themes/mono.ini", NULL), kept(text_format("\n%s = ", role_names[role])));
    }
    SCOPED(text_array_free) text_array names = theme_names();
    cr_assert_eq(names.count, 5);
    struct error error;
    ARRAY_EACH (name, names)
        cr_assert(theme_load(*name, &(struct theme){0}, &error), "%s", error.text);
}
