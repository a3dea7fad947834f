/* The cache of resolved addresses, through recordings made by perf. */
#include "support/support.h"

SCRATCH_SUITE(cache);

static void record_demo(const char *afterwards) {
    require_tool("perf");
    require_perf_events();
    build_program("demo", "demo.cpp", NULL, "-O1");
    run_ok("%s", afterwards);
    run_ok("env -i \"$(command -v perf)\" record -q -N -e cpu-clock:u --user-callchains --call-graph dwarf -o "
           "perf.data ./demo 0.2");
}

Test(cache, changes_no_answer_and_hides_nothing) {
    record_demo("objcopy --only-keep-debug demo away && objcopy --strip-debug demo");
    ASSERT_LACKS(run_ok("tuiprof report perf.data"), "Mixer<24>::mix \\(inlined");
    run_ok("mv away demo.debug; rm -rf .cache");
    const char *cold = run_ok("tuiprof script perf.data");
    ASSERT_MATCHES(cold, "Mixer<24[a-z]*>::mix \\(inlined");
    cr_assert_str_eq(run_ok("ls .cache/tuiprof | grep -c $(readelf -n demo | sed -n 's/.*Build ID: //p')"), "1\n");
    cr_assert(text_equal(cold, run_ok("tuiprof script perf.data")));

    const char *reports =
        "for key in function line file; do tuiprof report --json --sort $key -g caller perf.data; done";
    const char *warm = run_ok("%s", reports);
    cr_assert(text_equal(warm, run_ok("export XDG_CACHE_HOME=/proc/none; %s", reports)),
              "rows that tie keep their order");

    run_ok("for f in .cache/tuiprof/*; do truncate -s -30 $f; done");
    cr_assert(text_equal(cold, run_ok("tuiprof script perf.data")), "a damaged entry is only a miss");
    run_ok("rm -rf .cache; tuiprof script perf.data >one & tuiprof script perf.data >two; wait");
    cr_assert(text_equal(cold, read_file("one", NULL)) && text_equal(cold, read_file("two", NULL)));
    cr_assert(text_equal(cold, run_ok("XDG_CACHE_HOME=/proc/none tuiprof script perf.data")));
    run_ok("for f in .cache/tuiprof/*; do rm $f && mkfifo $f; done");
    cr_assert(text_equal(cold, run_ok("tuiprof script perf.data")), "nor is a FIFO opened");
    ASSERT_MATCHES(run_ok("rm -rf .cache; (ulimit -f 0; TMPDIR=/none tuiprof script perf.data 2>/dev/null) | cat"),
                   "Mixer<24");

    run_ok("rm -rf .cache; mkdir -p .cache/tuiprof; truncate -s 300M .cache/tuiprof/old; touch -d 2001-01-01 "
           ".cache/tuiprof/old; tuiprof report perf.data");
    ASSERT_LACKS(run_ok("ls .cache/tuiprof"), "old");
    run_ok("rm demo.debug");
    ASSERT_LACKS(run_ok("tuiprof report perf.data"), "Mixer<24[a-z]*>::mix \\(inlined");
}

Test(cache, keeps_the_kernel_s_names_private) {
    require_tool("perf");
    require_perf_events();
    require_root();
    run_ok("perf record -q -N -e cpu-clock:k -g -o perf.data dd if=/dev/zero of=/dev/null count=300000");
    const char *cold = run_ok("tuiprof script perf.data");
    if (!matches(cold, "vfs_read"))
        cr_skip_test("the kernel's symbols are hidden");
    cr_assert_str_eq(run_ok("stat -c %%a .cache/tuiprof/$(perf buildid-list -k)-*"), "600\n");
    cr_assert(text_equal(cold, run_ok("tuiprof script perf.data")));
    ASSERT_MATCHES(run_ok("sed s/vfs_read/renamed/ /proc/kallsyms >given; tuiprof script --kallsyms given perf.data"),
                   "renamed");
}
