/* Keeps the manual in step with the tables that --help and the help screen are made from, and checks installing. */
#include "support/support.h"
#include "ui/cli/options.h"
#include "ui/tui/config/actions.h"

SCRATCH_SUITE(manual);

/* As plain text, with one space between words. */
static const char *manual(void) {
    require_tool("mandoc");
    return run_ok("mandoc -T ascii -O width=1000 " SOURCE_DIR "/man/tuiprof.1 | sed 's/.\b//g' | tr -s ' \\n' ' '");
}

Test(manual, is_clean) {
    require_tool("mandoc");
    /* Below warnings are only notes such as that another page is not installed. */
    cr_assert_str_eq(run("mandoc -T lint " SOURCE_DIR "/man/*.[15] | grep -v 'referenced manual not found'").out, "");
}

Test(manual, has_every_command_and_option_and_no_others) {
    const char *text = manual();
    for (size_t at = 0; at < command_count; at++) {
        const char *help = run_ok("tuiprof %s --help", commands[at].name);
        ASSERT_MATCHES(text, kept(text_format("tuiprof %s", commands[at].name)));
        for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++) {
            if (!row->name || !(row->commands & commands[at].bit))
                continue;
            const char *spelling = kept(row->letter ? text_format("-%c, --%s ", row->letter, row->name)
                                                    : text_format("--%s[ ,]", row->name));
            ASSERT_MATCHES(help, spelling);
            ASSERT_MATCHES(text, spelling);
        }
    }
    for (const char *flag = strstr(text, "OPTIONS"); (flag = strstr(flag + 1, " --")) < strstr(text, "EVENTS The");) {
        const char *name = kept(text_copy_bytes(flag + 3, strspn(flag + 3, "abcdefghijklmnopqrstuvwxyz-")));
        bool known = false;
        for (size_t at = 0; at < option_row_count; at++)
            known |= text_equal(option_rows[at].name, name);
        cr_assert(known, "the manual has --%s", name);
    }
}

Test(manual, has_every_key) {
    const char *text = manual();
    for (size_t action = 0; action < ACTION_COUNT; action++)
        cr_assert(strstr(text, kept(text_format(" %s %s.", action_rows[action].keys, action_rows[action].help))),
                  "the manual lacks: %s", action_rows[action].help);
}

Test(manual, installs_and_uninstalls) {
    const char *make =
        "make -s -C " SOURCE_DIR " -o " TUIPROF " BUILD=" BUILD_DIR " PREFIX=/opt/here DESTDIR=$PWD/stage";
    run_ok("%s install", make);
    const char *files = run_ok("cd stage/opt/here && bin/tuiprof --version && find . ! -type d | sort");
    ASSERT_MATCHES(
        files,
        "completions/tuiprof.*man1/tuiprof-record.1.*man1/tuiprof.1.*man5/tuiprof-theme.5.*themes/dark.ini.*_tuiprof");
    run_ok("%s uninstall", make);
    cr_assert_str_eq(run_ok("find stage ! -type d"), "");
}
