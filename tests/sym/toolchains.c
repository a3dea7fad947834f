/* However a program was built, a recording of it shows its true costs. */
#include "support/costs.h"
#include "support/support.h"
#include "support/terminal.h"

#include <elfutils/version.h>

SCRATCH_SUITE(toolchains);

/* `afterwards` changes the built program. */
static void check_build(const char *compiler, const char *flags, const char *afterwards) {
    build_program("costs", COSTS_SOURCES, compiler, flags);
    run_ok("%s", afterwards);
    record_costs("./costs 100");
    run_ok("rm -rf costs *.dwo *.debug .cache");
    expect_costs("out.tuiprof");
}

#define BUILD(name, tool, compiler, flags, afterwards)                                                                 \
    Test(toolchains, name) {                                                                                           \
        require_tool(tool);                                                                                            \
        check_build(compiler, flags, afterwards);                                                                      \
    }

#define SEPARATE                                                                                                       \
    "objcopy --only-keep-debug costs costs.debug && objcopy --strip-all --add-gnu-debuglink=costs.debug costs"

BUILD(gcc, "g++", "g++", "", ":")
BUILD(clang, "clang++", "clang++", "", ":")
BUILD(lld, "ld.lld", "clang++", "-fuse-ld=lld", ":")
BUILD(gold, "ld.gold", "g++", "-fuse-ld=gold -ffunction-sections -Wl,--gc-sections", ":")
BUILD(lto, "g++", "g++", "-flto", ":")
BUILD(clang_lto, "ld.lld", "clang++", "-flto -fuse-ld=lld", ":")
BUILD(dwarf4, "g++", "g++", "-gdwarf-4", ":")
BUILD(split, "g++", "g++", "-gsplit-dwarf", ":")
BUILD(split_dwarf4, "g++", "g++", "-gsplit-dwarf -gdwarf-4", ":")
BUILD(type_units, "g++", "g++", "-fdebug-types-section", ":")
BUILD(static, "g++", "g++", "-static", ":")
BUILD(no_pie, "g++", "g++", "-no-pie", ":")
BUILD(zlib, "g++", "g++", "-gz", ":")
BUILD(zlib_long_enough_for_threads, "objcopy", "g++", "",
      "objcopy --dump-section .debug_str=texts costs && head -c 9000000 /dev/urandom | base64 >>texts && "
      "objcopy --update-section .debug_str=texts costs && objcopy --compress-debug-sections costs")
BUILD(old_zlib, "objcopy", "g++", "", "objcopy --compress-debug-sections=zlib-gnu costs")
BUILD(zstd, "objcopy", "g++", "", "objcopy --compress-debug-sections=zstd costs")
BUILD(debug_frame, "g++", "g++", "-fno-asynchronous-unwind-tables -fno-exceptions", ":")
BUILD(debug_frame_apart, "objcopy", "g++", "-gz -fno-asynchronous-unwind-tables -fno-exceptions", SEPARATE)
BUILD(debuglink, "objcopy", "g++", "", SEPARATE)
BUILD(debuglink_by_checksum, "objcopy", "g++", "-Wl,--build-id=none", SEPARATE)
BUILD(dwz, "dwz", "g++", "", "cp costs twin && dwz -m shared.debug -M shared.debug costs twin")
BUILD(dwz_standard, "dwz", "g++", "", "cp costs twin && dwz -5 -m shared.debug -M shared.debug costs twin")
BUILD(dwz_compressed, "dwz", "g++", "",
      "cp costs twin && dwz -5 -m shared.debug -M shared.debug costs twin && "
      "objcopy --compress-debug-sections costs && objcopy --compress-debug-sections shared.debug")
BUILD(split_compressed, "g++", "g++", "-gsplit-dwarf -gz", ":")

static json_t *report_on_build(const char *compiler, const char *flags, const char *afterwards) {
    build_program("costs", COSTS_SOURCES, compiler, flags);
    run_ok("%s", afterwards);
    record_costs("./costs 40");
    return run_json("tuiprof report --json out.tuiprof");
}

static void expect_physical_functions(json_t *report) {
    cr_assert(number_in(row_named(report, "^north$"), "children") > 25);
    cr_assert(number_in(row_named(report, "^main$"), "children") > 90);
    cr_assert(json_array_size(rows_named(report, "^namesake")) == 2);
}

Test(toolchains, minimal_debug_information) {
    for (int clang = 0; clang < 2; clang++) {
        json_t *report = report_on_build(clang ? "clang++" : "g++", "-g1", ":");
        expect_physical_functions(report);
        cr_assert(number_in(json_array_get(rows_named(report, "toil"), 0), "self") > 35);
    }
}

Test(toolchains, symbols_alone_keep_static_namesakes_apart) {
    expect_physical_functions(report_on_build("g++", "-g0", ":"));
    ASSERT_MATCHES(run_ok("tuiprof info out.tuiprof"), "symbols only[^\n]*costs\n[^\n]*\n[^\n]*Build with -g");
    ASSERT_MATCHES(run("tuiprof report out.tuiprof").err, "costs has no lines or inlined functions .*Build with -g");
}

Test(toolchains, stripped_code_is_grouped_by_its_unwind_entries) {
    json_t *report = report_on_build(
        "g++", "", "nm costs | sed -n 's/^0*\\(.*\\) T _Z5north.*/\\1/p' | tr -d '\\n' >north; strip costs");
    const char *name = kept(text_format("^costs\\+0x%s$", read_file("north", NULL)));
    cr_assert(number_in(row_named(report, name), "self") > 25);
}

Test(toolchains, a_binary_without_section_headers) {
    static const char *const links[] = {"-rdynamic", "-rdynamic -Wl,--hash-style=sysv"};
    require_tool("llvm-objcopy");
    for (size_t at = 0; at < COUNT_OF(links); at++) {
        json_t *report = report_on_build("g++", links[at], "llvm-objcopy --strip-sections costs");
        cr_assert(number_in(row_named(report, "^north$"), "children") > 25);
        cr_assert(number_in(row_named(report, "^main$"), "children") > 90);
        size_t unnamed = json_array_size(rows_named(report, "^costs\\+0x"));
        cr_assert(unnamed >= 2 && unnamed <= 8, "a row for each static function, not %zu", unnamed);
    }
}

Test(toolchains, frame_pointers_serve_where_there_are_no_rules) {
    json_t *report = report_on_build("g++", "-O0 -g0 -fno-asynchronous-unwind-tables -fno-exceptions", ":");
    expect_physical_functions(report);
    cr_assert(number_in(report, "truncated") < number_in(report, "samples") / 20);
}

Test(toolchains, mini_debug_info) {
    require_tool("xz");
    expect_physical_functions(report_on_build(
        "g++", "",
        "objcopy --only-keep-debug costs mini && objcopy --strip-debug --keep-file-symbols mini && xz mini && "
        "strip costs && objcopy --add-section .gnu_debugdata=mini.xz costs"));
}

Test(toolchains, missing_split_files_leave_symbols_and_lines_and_say_why) {
    expect_physical_functions(report_on_build("g++", "-gsplit-dwarf", "for f in *.dwo; do rm $f; mkfifo $f; done"));
    ASSERT_MATCHES(run_ok("tuiprof info out.tuiprof"), "inlined functions are missing: [^\n]*\\.dwo");
    struct outcome outcome = run("tuiprof report --sort line out.tuiprof");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    ASSERT_MATCHES(outcome.out, "toil.hpp:[0-9]+");
    ASSERT_MATCHES(outcome.err, "costs has incomplete debug information [^\n]*\\.dwo");
    struct terminal *terminal = terminal_start(160, 24, "tuiprof out.tuiprof");
    SCREEN_SHOWS(terminal, "inlines missing.*i: why");
    terminal_press(terminal, "q");
    cr_assert_eq(terminal_finish(terminal), 0);
}

Test(toolchains, a_split_package_is_read_or_explained) {
    require_tool("dwp");
    json_t *report = report_on_build("g++", "-gsplit-dwarf -gdwarf-4", "dwp -e costs && rm *.dwo");
    expect_physical_functions(report);
    if (_ELFUTILS_PREREQ(0, 191))
        cr_assert(json_array_size(rows_named(report, "toil")) > 0);
    else
        ASSERT_MATCHES(run_ok("tuiprof info out.tuiprof"), "costs\\.dwp");
}

Test(toolchains, another_builds_debug_file_is_refused) {
    build_program("other", "names.cpp", NULL, "");
    json_t *report = report_on_build("g++", "", SEPARATE " && objcopy --only-keep-debug other costs.debug");
    cr_assert(json_array_size(rows_named(report, "north|shop|std::")) == 0);
    ASSERT_MATCHES(run_ok("tuiprof info out.tuiprof"), "costs.debug is the debug file of another build");
}

Test(toolchains, debug_information_that_comes_later_is_used) {
    build_program("costs", COSTS_SOURCES, NULL, "");
    run_ok("id=$(readelf -n costs | sed -n 's|.*Build ID: \\(..\\)\\(.*\\)|\\1/\\2|p'); mkdir -p "
           "store/.build-id/${id%%/*}; "
           "objcopy --only-keep-debug costs store/.build-id/$id.debug; strip costs");
    record_costs("./costs 100");
    expect_costs("--debug-dir store out.tuiprof");
}

Test(toolchains, rust_in_both_manglings) {
    static const char *const builds[] = {"", "-C symbol-mangling-version=v0 -C lto=fat"};
    if (run("rustc --version").status != 0)
        cr_skip_test("rustc is not installed");
    require_perf_events();
    for (size_t at = 0; at < COUNT_OF(builds); at++) {
        run_ok("rustc -O -g %s " PROGRAMS "/chains.rs && tuiprof record -e cpu-clock:u -- ./chains", builds[at]);
        json_t *report = run_json("tuiprof report --json");
        cr_assert(number_in(row_named(report, "^chains::digest(::)?<.*Filter<.*Map<.*>$"), "children") > 90);
        cr_assert_str_eq(text_in(row_named(report, "^chains::stir(::)?<7"), "inlined"), "yes");
        cr_assert(number_in(row_named(report, "^main$"), "children") > 90);
        cr_assert(json_array_size(rows_named(report, "^_[RZ]|\\$LT\\$|::h[0-9a-f]{16}")) == 0);
    }
}

Test(toolchains, a_binary_that_is_overwritten_in_place) {
    build_program("costs", COSTS_SOURCES, NULL, "");
    record_costs("sh -c './costs 100; : >costs; sleep 0.2'");
    cr_assert(number_in(row_named(run_json("tuiprof report --json out.tuiprof"), "^north$"), "children") > 25);
}

Test(toolchains, split_files_are_found_beside_a_moved_binary) {
    run_ok("mkdir built && cd built && g++ -O2 -g -gsplit-dwarf " PROGRAMS "/costs.cpp " PROGRAMS
           "/costs_other.cpp -o costs && cd .. && mv built moved");
    record_costs("moved/costs 100");
    expect_costs("out.tuiprof");
}

Test(toolchains, dwarf_without_units_is_not_called_debug_information) {
    expect_physical_functions(
        report_on_build("g++", "", "printf '\\0' >empty && objcopy --update-section .debug_info=empty costs"));
    ASSERT_MATCHES(run_ok("tuiprof info out.tuiprof"), "symbols only[^\n]*costs\n[^\n]*\n[^\n]*has no unit");
}

Test(toolchains, a_name_that_the_demangler_refuses_comes_from_dwarf) {
    write_text(
        "new.cpp",
        "namespace mill { template <typename T> [[gnu::noinline]] T grind(T n) {\n"
        "    [&]() __attribute__((noinline)) { for (T i = 0; i < n; i++) asm volatile(\"\"); }(); return n; } }\n"
        "int main() { mill::grind<long>(300000000); }\n");
    run_ok("g++ -O1 -g -S new.cpp && sed -i 's/5grindIlE/5grindIlXXXE/g' new.s && g++ new.s -o new");
    record_costs("./new");
    json_t *report = run_json("tuiprof report --json out.tuiprof");
    cr_assert(number_in(row_named(report, "^mill::grind<long[ a-z]*>$"), "children") > 80);
    cr_assert(json_array_size(rows_named(report, "_Z")) == 0);
}
