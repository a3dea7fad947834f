#include "record/process/jit/jit.h"
#include "record/process/jit/code_map.h"
#include "support/support.h"

#include <unistd.h>

SCRATCH_SUITE(jit);

static json_t *record_generated(const char *how) {
    require_perf_events();
    build_program("generated", "generated.c", NULL, "");
    run_ok("rm $(tuiprof record -e cpu-clock:u -- ./generated %s)", how);
    return run_json("tuiprof report --json");
}

Test(jit, reused_addresses_take_the_name_of_their_time) {
    static const char *const kinds[] = {"map", "dump"};
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        json_t *report = record_generated(kinds[at]);
        cr_assert(number_in(row_named(report, "^first loop$"), "self") > 25);
        cr_assert(number_in(row_named(report, "^second loop$"), "self") > 25);
        cr_assert(number_in(row_named(report, "^main$"), "children") > 90);
    }
    ASSERT_MATCHES(run_ok("rm -f jit-*.dump && tuiprof annotate 'first loop'"), "Loop 0x.*scalar.*jne");
    ASSERT_MATCHES(run_ok("tuiprof report --sort line"), "loops.src:10.*loops.src:11|loops.src:11.*loops.src:10");
}

Test(jit, a_map_that_is_written_at_exit) {
    cr_assert(number_in(json_array_get(rows_named(record_generated("late-map"), " loop$"), 0), "self") > 40);
}

static void expect_every_sort(const char *recording) {
    json_t *report = run_json("tuiprof report --json %s", recording);
    cr_assert(json_array_size(rows_named(report, "^in ")) == 11, "%s", run_ok("tuiprof report %s", recording));
    cr_assert(number_in(row_named(report, "^main$"), "children") > 80);
}

Test(jit, code_in_any_sort_of_memory) {
    require_perf_events();
    require_tool("perf");
    build_program("jit_memory", "jit_memory.c", NULL, "-D_GNU_SOURCE -fno-omit-frame-pointer");
    run_ok("rm $(tuiprof record -e cpu-clock:u --call-graph fp -o out -- ./jit_memory map)");
    expect_every_sort("out");
    run_ok("env -i $(command -v perf) record -q -N -k 1 -F 999 -e cpu-clock:u -g ./jit_memory dump");
    expect_every_sort("perf.data");
}

Test(jit, another_users_map_is_not_used) {
    require_root();
    require_perf_events();
    build_program("generated", "generated.c", NULL, "");
    pid_t target = start("sh -c 'touch /tmp/perf-$$.map; chown 4242 /tmp/perf-$$.map; "
                         "until [ -e profile.tuiprof ]; do sleep 0.02; done; exec ./generated map'");
    run_ok("tuiprof record -e cpu-clock:u -p %d", target);
    int status = finish(target);
    unlink(kept(text_format("/tmp/perf-%d.map", target)));
    if (status != 0)
        cr_skip_test("this kernel keeps even root from writing another user's file in /tmp");
    struct outcome report = run("tuiprof report");
    ASSERT_LACKS(report.out, "loop");
    ASSERT_MATCHES(report.err, "belongs to user 4242");
}

Test(jit, node) {
    require_tool("node");
    require_perf_events();
    write_text(
        "sum.js",
        "function climb(n) { return n < 2 ? n : climb(n - 1) + climb(n - 2) }\nclimb(37); console.log(process.pid)\n");
    run_ok("rm /tmp/perf-$(tuiprof record -e cpu-clock:u -- node --perf-basic-prof sum.js).map");
    json_t *report = run_json("tuiprof report --json");
    ASSERT_MATCHES(text_in(json_array_get(json_object_get(report, "rows"), 0), "name"), "climb");
    cr_assert(number_in(row_named(report, "^node::Start$"), "children") > 50);
}

Test(jit, maps_as_people_save_them) {
    static const char text[] = "\xef\xbb\xbf"
                               "0x1000 0X10 one two\r\n\nnonsense\n2000\t10  three \rffffffffffffffff ff wraps\n"
                               "4000000 4000000 large\n3000 10 unfinished";
    SCOPED(code_map_free) struct code_map map = {0};
    size_t used = code_map_read_perf_map(&map, (const uint8_t *)text, strlen(text), false);
    cr_assert_str_eq(text + used, "3000 10 unfinished");
    code_map_read_perf_map(&map, (const uint8_t *)text + used, strlen(text + used), true);
    cr_assert(map.codes.count == 4);
    cr_assert_str_eq(map.codes.items[code_map_find(&map, 0x100f, 0)].name, "one two");
    cr_assert_str_eq(map.codes.items[code_map_find(&map, 0x2000, 0)].name, "three");
    cr_assert_str_eq(map.codes.items[code_map_find(&map, 0x7000000, 0)].name, "large");
    cr_assert(code_map_find(&map, 0x1010, 0) == NONE);
}

Test(jit, a_fifo_is_passed_over_and_damage_is_reported) {
    run_ok("mkdir tmp && mkfifo tmp/perf-7.map && seq 100 >jit-7.dump");
    SCOPED(trace_free) struct trace trace;
    trace_init(&trace);
    struct jit *jit = jit_create(&trace, 7, false, &(struct search_paths){.symfs = "."});
    jit_follow_dump(jit, "/jit-7.dump");
    jit_address(jit, (struct address){0x1000, MODULE_OF_UNMAPPED, 0, true}, 1);
    jit_finish(jit);
    cr_assert(trace.labels.count == 0 && trace.notices.count == 1);
    ASSERT_MATCHES(trace.notices.items[0], "^/jit-7.dump is damaged");
}
