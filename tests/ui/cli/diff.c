/* `tuiprof diff` as text and JSON. */
#include "support/support.h"

SCRATCH_SUITE(diff_command);

static void write_pair(void) {
    write_text("before", "main;same 1000\nmain;work 3000\nmain;gone 2\n");
    write_text("after", "main;same 1010\nmain;work_[i] 500\nmain;work_[i];n\x1bw 0.5\n");
}

Test(diff_command, json_has_absolute_costs_and_what_is_significant) {
    write_text("before", "main;same 1000\nmain;work 3000\nmain;gone 2\n");
    write_text("after", "main;same 1010\nmain;work_[i] 500\n");
    json_t *changes = run_json("tuiprof diff --json before after");
    json_t *work = json_array_get(json_object_get(changes, "rows"), 0);
    cr_assert_str_eq(text_in(work, "name"), "work");
    cr_assert(number_in(work, "self_before") == 3000 && number_in(work, "children_after") == 500);
    cr_assert(json_is_true(json_object_get(work, "significant")));
    cr_assert_str_eq(text_in(work, "inlined_after"), "yes");
    cr_assert(json_is_false(json_object_get(row_named(changes, "^same"), "significant")));
    cr_assert_null(text_in(row_named(changes, "^gone"), "inlined_after"));
    cr_assert_eq(number_in(changes, "period_before"), 4002);

    const char *text = run_ok("tuiprof diff before after");
    ASSERT_MATCHES(text, "3.00 k +500 +-2.50 k .* work \\(now inlined\\)");
    ASSERT_MATCHES(text, "1.00 k +1.01 k +~\\+10 .* same");
    ASSERT_MATCHES(run_ok("tuiprof diff --shares before after"), "25.0% +66.9% +\\+41.9 pt .* same");
}

Test(diff_command, filters_limits_and_trees_apply) {
    write_pair();
    json_t *changes = run_json("tuiprof diff --json --children --hide work --percent-limit 1 -g callee before after");
    cr_assert_eq(json_array_size(json_object_get(changes, "rows")), 2);
    json_t *outermost = row_named(changes, "^main");
    cr_assert_eq(number_in(outermost, "children_after"), 1510.5);
    cr_assert_str_eq(text_in(json_array_get(json_object_get(outermost, "callees"), 0), "name"), "same");
    const char *text = run_ok("tuiprof diff -g caller before after");
    ASSERT_MATCHES(text, "<- main");
    ASSERT_LACKS(text, "\x1b");
}

Test(diff_command, files_that_measure_different_things_are_named) {
    write_pair();
    run_ok("printf '\\n\\4\\10\\1\\20\\2\\62\\0\\62\\3cpu\\62\\13nanoseconds' > clock");
    struct outcome outcome = run("tuiprof diff before clock");
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.err, "before with clock: .*weight.*cpu");
}

/* Every line of the second build has moved, and so have the program and its folder. */
Test(diff_command, functions_are_matched_across_a_real_rebuild) {
    require_perf_events();
    run_ok("mkdir old new && cp " PROGRAMS "/costs* " PROGRAMS "/toil.hpp old && cp old/* new && "
           "sed -i '1s/^/\\n\\n\\n/' new/* && c++ -O2 -g old/costs*.cpp -o first && c++ -O2 -g -fno-inline "
           "new/costs*.cpp -o second");
    run_ok("tuiprof record -o before -- ./first 150 && tuiprof record -o after -- ./second 150");
    json_t *changes = run_json("tuiprof diff --json --children before after");
    json_t *twins = rows_named(changes, "^namesake");
    cr_assert_eq(json_array_size(twins), 2);
    for (size_t at = 0; at < 2; at++)
        cr_assert(number_in(json_array_get(twins, at), "children_before") &&
                  number_in(json_array_get(twins, at), "children_after"));
    cr_assert_str_eq(text_in(row_named(changes, "^main$"), "module"), "second");
}

Test(diff_command, a_side_that_lacks_symbols_or_inlines_is_named) {
    require_perf_events();
    run_ok("c++ -O2 -g " PROGRAMS "/costs*.cpp -o app && tuiprof record -o whole -- ./app 100 && "
           "strip -g app && tuiprof record -o named -- ./app 100 && "
           "strip app && tuiprof record -o stripped -- ./app 100");
    ASSERT_LACKS(run_ok("tuiprof diff whole whole 2>&1"), "app has");
    const char *told = run("tuiprof diff whole named").err;
    ASSERT_MATCHES(told, "app has debug info before and symbols only after[^\n]*--no-inline");
    ASSERT_MATCHES(told, "After: app has no lines or inlined functions");
    ASSERT_LACKS(told, "Before: app");
    told = run("tuiprof diff stripped whole").err;
    ASSERT_MATCHES(told, "app has no symbols before and debug info after.*Before: app has no symbols");
    ASSERT_LACKS(told, "After: app");
}
