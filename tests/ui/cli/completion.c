/* The completion scripts, in real interactive shells. */
#include "support/terminal.h"

SCRATCH_SUITE(completion);

/* Tab completes each line, and then "!" is typed, which shows what ends the word. */
static void assert_completes(const char *shell) {
    static const char *const lines[][2] = {
        {"tuiprof rep", "report !"},
        {"./link/tuiprof rep", "report !"},
        {"~/link/tuiprof rep", "report !"},
        {"tuiprof my", "my\\\\ run.tuiprof !"},
        {"tuiprof fol", "folder/!"},
        {"tuiprof report --collapse", "--collapse-recursion !"},
        {"tuiprof annotate --disassembler-style in", "intel !"},
        {"tuiprof report --sort=mo", "--sort=module !"},
        {"tuiprof report --call-graph n", "none !"},
        {"tuiprof record --call-graph d", "dwarf !"},
        {"tuiprof record -e cycles,ins", "cycles,instructions,? ?!"},
        {"tuiprof export --format fi", "firefox !"},
        {"tuiprof export -o my", "my\\\\ run.tuiprof !"},
        {"tuiprof record -g -F 99 only-o", "only-one !"},
        {"tuiprof -- only-o", "only-one !"},
        {"tuiprof record only-one my", "my\\\\ run.tuiprof !"},
    };
    run_ok("mkdir folder link && touch 'my run.tuiprof' && ln -s " TUIPROF " link && ln -s /bin/true link/only-one");
    struct terminal *terminal = terminal_start(100, 24, "env PATH=$PWD/link:$PATH %s", shell);
    SCREEN_SHOWS(terminal, "ready>");
    for (size_t at = 0; at < COUNT_OF(lines); at++) {
        char *rest = kept(text_copy(lines[at][0]));
        while (rest) {
            terminal_press(terminal, strsep(&rest, " "));
            terminal_press(terminal, rest ? "Space" : "Tab !");
        }
        SCREEN_SHOWS(terminal, kept(text_format("ready> [^\n]*%s\n+$", lines[at][1])));
        terminal_press(terminal, "Ctrl-U");
        SCREEN_SHOWS(terminal, "ready>\n+$");
    }
}

Test(completion, in_bash) {
    require_tool("bash");
    write_text("start", "PS1='ready> '; . " SOURCE_DIR "/src/ui/cli/completion.bash\n");
    assert_completes("bash --noprofile --rcfile start");
}

Test(completion, in_zsh) {
    require_tool("zsh");
    run_ok("mkdir site && cp " SOURCE_DIR "/src/ui/cli/completion.zsh site/_tuiprof");
    write_text(".zshrc", "fpath=(~/site $fpath); autoload compinit; compinit -u -D; bindkey -e; PS1='ready> '\n");
    assert_completes("zsh --no-global-rcs");
}
