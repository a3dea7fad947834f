/* Names, paths, arguments, source and output that hold control characters stay text, wherever they are shown. */
#include "support/terminal.h"

#include <unistd.h>

SCRATCH_SUITE(control_characters);

/* ESC and C1's CSI each show the cursor, which the browser keeps hidden. Then come BEL, DEL, a bidirectional override
 * and its end, a byte that is no UTF-8, and what a shell would run. */
#define ODD "漢\033[?25h\xc2\x9b?25h\a\x7f\xe2\x80\xae\xe2\x80\xac\xff`>ran`"
#define ODD_AS_TEXT "漢�\\[\\?25h�\\?25h�����`>ran`"
#define PLACEHOLDER "XXXXXXXXXXXXXXXXXXXXXXXXXXXXXX"
_Static_assert(sizeof ODD == sizeof PLACEHOLDER, "one is written over the other");

/* No compiler takes such a function name, so it is put into the binary afterwards. The thread takes the binary's name.
 */
static void build_odd_program(void) {
    require_perf_events();
    setenv("ODD", ODD, 1);
    write_text("source" ODD ".c",
               "#include <stdio.h>\n#include <time.h>\n"
               "void spin" PLACEHOLDER "(void) {\n // " ODD "\n for (volatile int at = 0; at < 1000000; at++);\n}\n"
               "int main(int count, char **words) { puts(words[1]); while (clock() < 100000) spin" PLACEHOLDER
               "(); }\n");
    run_ok("cc -g -w source*.c -o plain");
    size_t size;
    char *bytes = read_file("plain", &size);
    for (char *at; (at = memmem(bytes, size, PLACEHOLDER, strlen(PLACEHOLDER)));)
        mempcpy(at, ODD, strlen(ODD));
    write_file(ODD, bytes, size);
    run_ok("chmod +x \"$ODD\"");
}

static void assert_only_text(const char *text, const char *command) {
    cr_assert(!strpbrk(text, "\033\a\x7f\xff") && !strstr(text, "\xc2\x9b") && !strstr(text, "\x80\xae"), "%s",
              command);
}

Test(control_characters, in_text_and_messages) {
    static const char *const commands[] = {
        "report -g caller out",
        "report --json out",
        "report --sort line out",
        "report --sort comm out",
        "script out",
        "script --json out",
        "info out",
        "info --json out",
        "annotate out \"spin$ODD\"",
        "annotate --json out main",
        "annotate out \"spun$ODD\"",
        "diff -g caller out out",
        "diff --json out out",
        "export --format folded -o - out",
        "export --format svg -o - out",
        "export --format firefox -o - out",
        "report \"./$ODD\"",
        "report \"--$ODD\"",
        "report -e \"$ODD\" out",
        "record -- \"no$ODD\"",
    };
    build_odd_program();
    run_ok("tuiprof record -o out -- \"./$ODD\" \"$ODD\"");
    for (size_t at = 0; at < COUNT_OF(commands); at++) {
        const char *text = run("tuiprof %s 2>&1", commands[at]).out;
        cr_assert(strstr(text, "?25h"), "%s shows none of it: %s", commands[at], text);
        assert_only_text(text, commands[at]);
    }
    cr_assert(access("ran", F_OK) != 0);
}

Test(control_characters, in_each_view) {
    static const char *const views[][2] = {
        {"1", "Self▼.*spin" ODD_AS_TEXT},
        {"/ spin Enter Esc V", "In full\n spin" ODD_AS_TEXT ".*declared[^\n]*source" ODD_AS_TEXT},
        {"q a", "Annotate.*// " ODD_AS_TEXT},
        {"v Esc 2", "outermost.*spin" ODD_AS_TEXT},
        {"3", "● spin" ODD_AS_TEXT},
        {"4", "▸spin" ODD_AS_TEXT},
        {"5", "TID Thread[^\n]*\n[^\n]*漢�\\[\\?25h"},
        {"i", "command +[^\n]*" ODD_AS_TEXT},
        {"q o", "Output.*\n 漢�\\?25h"},
        {"q 1 d s", "module " ODD_AS_TEXT ".*source" ODD_AS_TEXT},
    };
    build_odd_program();
    struct terminal *terminal = terminal_start(160, 50, "env EDITOR=true tuiprof -- \"./$ODD\" \"$ODD\"");
    SCREEN_SHOWS(terminal, "EXITED.*spin");
    for (size_t at = 0; at < COUNT_OF(views); at++) {
        terminal_press(terminal, views[at][0]);
        assert_only_text(SCREEN_SHOWS(terminal, views[at][1]), views[at][0]);
        cr_assert(!terminal->cursor_visible, "%s", views[at][0]);
    }
    terminal_press(terminal, "q n");
    cr_assert_eq(terminal_finish(terminal), 0);
    cr_assert(access("ran", F_OK) != 0);
}
