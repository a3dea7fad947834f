/* The advice that ends a recording of a runtime whose code has no names. */
#include "record/process/jit/runtimes.h"
#include "support/live.h"

SCRATCH_SUITE(runtimes);

Test(runtimes, are_known_by_their_files) {
    cr_assert_eq(runtime_of_file("/usr/lib/jvm/lib/server/libjvm.so"), RUNTIME_JAVA);
    cr_assert_eq(runtime_of_file("/usr/share/dotnet/libcoreclr.so"), RUNTIME_DOTNET);
    cr_assert_eq(runtime_of_file("/usr/lib/libnode.so.108"), RUNTIME_NODE);
    cr_assert_eq(runtime_of_file("/opt/lib/libpython3.12.so.1.0"), RUNTIME_PYTHON);
    cr_assert_eq(runtime_of_file("/usr/lib/python3/nodes.so"), RUNTIME_UNKNOWN);
}

Test(runtimes, each_gets_its_own_line_until_its_code_has_names) {
    require_perf_events();
    build_program("generated", "generated.c", NULL, "");
    run_ok("echo | cc -shared -x c - -o libjvm.so");
    struct outcome outcome = run("tuiprof record -e cpu-clock:u -- env LD_PRELOAD=./libjvm.so ./generated unnamed");
    ASSERT_MATCHES(outcome.err, "written to [^\n]*\n[^\n]*Java[^\n]*PreserveFramePointer[^\n]*DumpPerfMapAtExit\n$");
    outcome = run("tuiprof report");
    ASSERT_MATCHES(outcome.err, "PreserveFramePointer");
    ASSERT_LACKS(outcome.err, "--perf-");
    outcome = run("tuiprof record -e cpu-clock:u -- sh -c 'echo $$; LD_PRELOAD=./libjvm.so exec ./generated map'");
    unlink(kept(text_format("/tmp/perf-%ld.map", strtol(outcome.out, NULL, 10))));
    ASSERT_MATCHES(outcome.err, "written to [^\n]*\n$");
}

Test(runtimes, python) {
    require_tool("python3");
    require_perf_events();
    write_text("spin.py", "import time\nwhile time.process_time() < 0.2: sum(range(9999))\n");
    ASSERT_MATCHES(run("tuiprof record -e cpu-clock:u -- /usr/bin/python3 spin.py").err,
                   "3.12 or later with -X perf\n$");
}
