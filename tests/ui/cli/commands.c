/* The reading commands and the options that they share, on a profile whose every number is known. */
#include "record/formats/save.h"
#include "support/sketch.h"
#include "support/support.h"

#include <signal.h>

static void save_known(void) {
    scratch_enter();
    SCOPED(profile_free) struct profile profile;
    struct error error;
    profile_init(&profile);
    sketch_sample(&profile, "main:1;load:10>std::sort<int*>:20", 40, 1);
    sketch_sample(&profile, "main:2;draw:30>t<int>:40", 30, 2);
    sketch_sample(&profile, "main:2;draw:31;draw:32>t<char>:40", 20, 2);
    sketch_sample(&profile, "[truncated];bell:50", 10, 1);
    cr_assert(save_profile(&profile, "known", &error));
}

TestSuite(commands, .init = save_known, .fini = scratch_leave, .timeout = 120);

static double percent(const char *flags, const char *row, const char *field) {
    return number_in(row_named(run_json("tuiprof report --json %s known", flags), row), field);
}

Test(commands, report_sorts_and_limits) {
    ASSERT_MATCHES(run_ok("tuiprof report known"),
                   "40.00% +40.00% +1 +sketch +std::sort<int\\*> \\(inlined\\)\n.*t<int>.*t<char>.*main");
    ASSERT_MATCHES(run_ok("tuiprof report --children known"), "Function\n +0.00% +90.00% +0 +sketch +main\n");
    cr_assert(json_array_size(json_object_get(run_json("tuiprof report --json --percent-limit 25 -i known"), "rows")) ==
              2);
    cr_assert(percent("--sort line", "sketch.cpp:40$", "self") == 50 &&
              percent("--sort file", "sketch.cpp$", "self") == 100);
    cr_assert(percent("--sort module", "^sketch$", "children") == 100 &&
              percent("--sort thread", "^thread2 2$", "self") == 50);
    cr_assert(percent("--templates merge", "^t<", "self") == 50);
    ASSERT_MATCHES(run_ok("tuiprof report --json --sort file known"), "\"file\": \"/src/sketch.cpp\", \"line\": null");
}

Test(commands, perfs_sort_keys) {
    cr_assert(percent("--sort dso", "^sketch$", "self") == 100 && percent("--sort dso,sym", "^t<int>", "self") == 30);
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    for (int32_t tid = 1; tid <= 3; tid++)
        sketch_sample(&profile, "main", 10 * (uint64_t)tid, tid);
    ARRAY_EACH (thread, profile.trace.threads)
        if (thread->tid == 3)
            thread->name[strlen("thread")] = '1';
    cr_assert(save_profile(&profile, "pool", &(struct error){0}));
    ASSERT_MATCHES(run_ok("tuiprof report --sort comm pool"),
                   "Thread\n +66.67% +66.67% +2 +thread1\n +33.33% +33.33% +1 +thread2\n$");
    ASSERT_MATCHES(run_ok("tuiprof diff --sort dso known pool"), "100 ns +60 ns [^\n]* sketch\n");
}

Test(commands, report_unfolds_trees) {
    ASSERT_MATCHES(
        run_ok("tuiprof report -g caller known"),
        "sort<int\\*> \\(inlined\\)\n[^\n]*  load  sketch.cpp:10  0x[0-9a-f]+\n[^\n]*    main  sketch.cpp:1 ");
    ASSERT_MATCHES(run_ok("tuiprof report --children -g callee known"),
                   " main\n[^\n]* 50.00%[^\n]*  draw  sketch.cpp:2 ");
    json_t *callers =
        json_object_get(row_named(run_json("tuiprof report --json -g caller known"), "^t<char>"), "callers");
    cr_assert(json_array_size(callers) == 3 && number_in(json_array_get(callers, 2), "depth") == 3);
}

Test(commands, filters) {
    cr_assert(percent("--tid 2", "^t<int>", "self") == 60 &&
              percent("--comms thread2 --percentage absolute", "^t<int>", "self") == 30);
    cr_assert(percent("--focus '^load'", "^main", "children") == 100 &&
              percent("--ignore '^draw'", "sort", "self") == 80);
    cr_assert(percent("--hide '^t<'", "^draw", "self") == 50 &&
              percent("--hide-std --sort line", ":10$", "self") == 40);
    cr_assert(json_array_size(rows_named(run_json("tuiprof report --json --root '^draw' known"), "main")) == 0);
    cr_assert(percent("--time 0.0005,0.0025", "^draw", "children") == 100 &&
              percent("--time 90%,", "^bell", "self") == 100);
    ASSERT_MATCHES(run("tuiprof report --dsos other known").err, "No samples pass");
}

Test(commands, script_follows_the_query) {
    json_t *samples = run_json_lines("tuiprof script --json --collapse-recursion --no-inline --tid 2 known");
    json_t *frames = json_object_get(json_array_get(samples, 1), "frames");
    cr_assert(json_array_size(samples) == 2 && json_array_size(frames) == 2);
    cr_assert_str_eq(text_in(json_array_get(frames, 0), "function"), "draw");
    cr_assert_str_eq(text_in(json_array_get(samples, 1), "comm"), "thread2");
}

Test(commands, info_counts_what_went_wrong) {
    json_t *info = run_json("tuiprof info --json - <known");
    cr_assert(number_in(info, "truncated") == 1 && number_in(info, "threads") == 2);
    ASSERT_MATCHES(run_ok("tuiprof info known"), "1 of 4 stacks are cut short");
}

Test(commands, wrong_calls_name_the_cause) {
    static const struct {
        const char *arguments;
        int status;
        const char *message;
    } calls[] = {
        {"report absent", 1, "cannot open absent: No such file"},
        {"report empty", 1, "empty is empty"},
        {"report .", 1, "is a folder"},
        {"/bin/sh", 1, "is a program.*tuiprof -- /bin/sh"},
        {"report noise", 1, "noise is not a recording"},
        {"report", 2, "something is missing"},
        {"report --bogus known", 2, "no option --bogus"},
        {"report known --sort", 2, "--sort needs a value"},
        {"report --sort size known", 2, "'size' is not one of function, module, file, line, thread"},
        {"report --sort comm,dso known", 2, "several keys.*--comms"},
        {"diff --sort comm known known", 2, "share no threads"},
        {"report -g graph,0.5,caller known", 2, "perf's spelling.*--children -g callee --percent-limit 0.5;"},
        {"--call-graph fractal,callee known", 2, "perf's spelling.*write -g caller;"},
        {"report -g folded known", 2, "export --format folded"},
        {"-g -- true", 2, "Recording needs no -g"},
        {"--json known", 2, "no option --json here. These take it: report, "},
        {"report --focus 'a(' known", 2, "--focus: 'a\\(' is not a regular expression"},
        {"report -e cycles known", 1, "no event cycles. It has cpu-clock"},
        {"report --time 3 known", 2, "'3' is not a range"},
        {"record", 2, "say what to record"},
        {"record -F fast true", 2, "-F: 'fast'"},
        {"record -F 99 -c 5 true", 2, "-F and -c"},
        {"record -p 1 -- true", 2, "one target"},
        {"export -o out.xyz known", 2, "--format"},
        {"export --format folded -o known known", 1, "is an input too"},
        {"export --format svg -o other known", 1, "other is a recording, and would be lost"},
        {"export --hide main -o out.tuiprof known", 2, "keeps its stacks whole"},
        {"export --blame -o out.tuiprof known", 2, "keeps its stacks whole"},
        {"export -o none/out.svg known", 1, "cannot write none/out.svg"},
        {"report known >/dev/full", 1, "No space left"},
    };
    run_ok("cp known other; touch empty; printf '\\0\\1\\2' >noise");
    for (size_t at = 0; at < COUNT_OF(calls); at++) {
        struct outcome outcome = run("tuiprof %s", calls[at].arguments);
        cr_assert(outcome.status == calls[at].status, "%s: %d", calls[at].arguments, outcome.status);
        ASSERT_MATCHES(outcome.err, calls[at].message);
    }
}

Test(commands, a_closed_pipe_is_no_success) {
    static const char *const commands[] = {"report", "script --json", "export --format svg -o -", "diff known"};
    /* The reader of the FIFO is gone before tuiprof starts. */
    const char *closed = "rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-";
    for (size_t at = 0; at < COUNT_OF(commands); at++) {
        cr_assert_eq(run("%s; tuiprof %s known >&4", closed, commands[at]).status, 128 + SIGPIPE);
        struct outcome outcome = run("%s; trap '' PIPE; tuiprof %s known >&4", closed, commands[at]);
        cr_assert_eq(outcome.status, 1);
        ASSERT_MATCHES(outcome.err, "cannot write to standard output: Broken pipe\n$");
    }
}

Test(commands, a_failed_export_harms_no_earlier_file) {
    write_text("out.svg", "earlier");
    struct outcome outcome = run("ulimit -f 1; tuiprof export -o out.svg known");
    cr_assert(outcome.status == 1);
    ASSERT_MATCHES(outcome.err, "cannot write out.svg");
    cr_assert_str_eq(run_ok("cat out.svg; ls -A"), "earlierknown\nout.svg\n");
}

Test(commands, without_a_terminal_a_command_is_reported_on) {
    require_perf_events();
    build_program("corners", "corners.c", NULL, "");
    ASSERT_MATCHES(run_ok("tuiprof -- ./corners returns"), "corners +stuck");
}

Test(commands, a_recording_on_standard_output_has_no_report_in_it) {
    require_perf_events();
    run_ok("tuiprof -o - -- echo hello > piped");
    ASSERT_LACKS(run("tuiprof info piped").err, "piped");
    ASSERT_MATCHES(run_ok("tuiprof info piped"), "echo hello");
}
