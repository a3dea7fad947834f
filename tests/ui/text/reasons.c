/* From a hot row to the user's line, its loops and the compiler's remarks, on real recordings. */
#include "support/support.h"

SCRATCH_SUITE(reasons);

static void record(const char *compiler, const char *flags) {
    require_tool(compiler);
    require_perf_events();
    run_ok("cp " PROGRAMS "/reasons.cpp . && %s -O3 -g %s -c reasons.cpp && %s reasons.o -o app", compiler, flags,
           compiler);
    /* The build's own pace must not decide whether the records count as current. */
    run_ok("touch -r app reasons.*");
    run_ok("tuiprof record -F 4000 -o out -- ./app");
}

static json_t *hottest_loop(const char *function) {
    json_t *sites = json_object_get(run_json("tuiprof annotate --json out '%s'", function), "sites");
    json_t *loops = json_object_get(json_array_get(sites, 0), "loops");
    json_t *hottest = json_array_get(loops, 0);
    for (size_t at = 1; at < json_array_size(loops); at++)
        if (number_in(json_array_get(loops, at), "samples") > number_in(hottest, "samples"))
            hottest = json_array_get(loops, at);
    return hottest;
}

static void check_reasons(const char *compiler) {
    record(compiler, "-fsave-optimization-record");
    cr_assert_eq(number_in(hottest_loop("add_up<int>"), "vector_bits"), 128);
    cr_assert_eq(number_in(hottest_loop("add_up<double>"), "vector_bits"), 0);
    cr_assert_eq(number_in(hottest_loop("add_up<double>"), "line"), 4);
    const char *whole = run_ok("tuiprof annotate out 'add_up<int>'");
    const char *real = run_ok("tuiprof annotate out 'add_up<double>'");
    ASSERT_MATCHES(whole, "loop, 128-bit vectors.*passed: [^\n]*vectorized");
    ASSERT_LACKS(whole, "missed:");
    ASSERT_MATCHES(real, "loop, scalar.*missed: [^\n]*vectorize");
    ASSERT_LACKS(real, "passed: [^\n]*vectorized");
    ASSERT_MATCHES(run_ok("tuiprof annotate out refused"), "missed: add_up<int> not inlined: [a-z]");

    run_ok("truncate -s -9 reasons.*opt* && touch -r app reasons.*opt*");
    ASSERT_MATCHES(run_ok("tuiprof annotate out 'add_up<double>'"), "records are damaged");
    run_ok("touch -d '1 hour ago' reasons.*opt*");
    ASSERT_MATCHES(run_ok("tuiprof annotate out 'add_up<double>'"), "older than the object");
    run_ok("rm reasons.*opt*");
    ASSERT_MATCHES(run_ok("tuiprof annotate out 'add_up<double>'"), "build with -fsave-optimization-record");
}

Test(reasons, come_from_gcc) {
    check_reasons("g++");
}

Test(reasons, come_from_clang) {
    check_reasons("clang++");
}

Test(reasons, own_lines_have_their_function_and_source) {
    record("g++", "");
    json_t *row = row_named(run_json("tuiprof report --json --mine --sort line out"), "reasons.cpp:10$");
    cr_assert_str_eq(text_in(row, "function"), "refused");
    cr_assert_str_eq(text_in(row, "source"), "return add_up(values, count) + 1;");
    ASSERT_LACKS(run_ok("tuiprof report --mine out"), "libc|_start");
    ASSERT_LACKS(run_ok("tuiprof report --hide-file 'reasons[.]cpp$' out"), "add_up");
    ASSERT_MATCHES(run("tuiprof report --hide-file absent out").err, "--hide-file 'absent' matches nothing");
    run_ok("mkdir -p .config/tuiprof && printf '[mine]\\nremove = reasons.cpp\\n' >.config/tuiprof/settings.ini");
    ASSERT_LACKS(run_ok("tuiprof report --mine out"), "add_up");
}

Test(reasons, a_recording_keeps_its_source_through_an_edit) {
    record("g++", "");
    run_ok("sed -i 's/+ 1;/+ 2;/' reasons.cpp");
    ASSERT_MATCHES(run_ok("tuiprof annotate out refused"), "as it was recorded.*count\\) \\+ 1;");
    run_ok("rm -r .cache");
    ASSERT_MATCHES(run_ok("tuiprof annotate out refused"), "changed since the build.*count\\) \\+ 2;");
}
