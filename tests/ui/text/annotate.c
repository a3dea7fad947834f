/* `tuiprof annotate` on real recordings. */
#include "support/support.h"

SCRATCH_SUITE(annotate);

static void record_built(void) {
    require_perf_events();
    run_ok("tuiprof record -F 2000 -o out -- ./app");
}

static void record(const char *compiler, const char *flags) {
    build_program("app", "annotated.cpp", compiler, flags);
    record_built();
}

static json_t *sites_of(const char *function) {
    return json_object_get(run_json("tuiprof annotate --json out '%s'", function), "sites");
}

static json_t *instructions_of(json_t *sites) {
    json_t *all = kept(json_array());
    for (size_t at = 0; at < json_array_size(sites); at++)
        json_array_extend(all, json_object_get(json_array_get(sites, at), "instructions"));
    return all;
}

static double sum_of(json_t *array, const char *field) {
    double sum = 0;
    for (size_t at = 0; at < json_array_size(array); at++)
        sum += number_in(json_array_get(array, at), field);
    return sum;
}

static double reported(const char *pattern, const char *field) {
    return number_in(row_named(run_json("tuiprof report --json out"), pattern), field);
}

Test(annotate, an_inlined_function_has_its_sites_with_or_without_the_binary) {
    record(NULL, "");
    double self = reported("^stir<1>", "self_samples");
    cr_assert(self > 50 && reported("^light", "self_samples") > 10);
    for (int round = 0; round < 2; round++) {
        json_t *sites = sites_of("stir<1>");
        cr_assert_eq(json_array_size(sites), 2);
        cr_assert_str_eq(text_in(json_array_get(sites, 0), "host"), "heavy");
        cr_assert_str_eq(text_in(json_array_get(sites, 1), "host"), "light");
        cr_assert_eq(sum_of(instructions_of(sites), "self_samples"), self);
        run_ok("rm -rf app .cache");
    }
    cr_assert_eq(sum_of(instructions_of(sites_of("stir<>")), "self_samples"),
                 self + reported("^stir<2>", "self_samples"));
}

Test(annotate, calls_are_objdumps_and_their_lines_llvm_symbolizers) {
    require_tool("llvm-symbolizer");
    record(NULL, "");
    const char *listing = run_ok("objdump -d --no-show-raw-insn app");
    static const char *const functions[] = {"main", "descend", "leave"};
    for (size_t at = 0; at < COUNT_OF(functions); at++) {
        size_t calls = 0;
        json_t *rows = instructions_of(sites_of(functions[at]));
        for (size_t index = 0; index < json_array_size(rows); index++) {
            json_t *row = json_array_get(rows, index);
            uint64_t address = address_in(row, "address");
            cr_assert(strstr(listing, kept(text_format(" %lx:\t", address))), "%lx is no instruction", address);
            if (!text_in(row, "return_address"))
                continue;
            calls++;
            cr_assert(strstr(listing, kept(text_format(" %lx:\tcall", address))));
            cr_assert_eq(address_in(row, "return_address"), address + 5);
            ASSERT_MATCHES(text_in(row, "text"), "^call [a-z]+$");
            ASSERT_MATCHES(run_ok("llvm-symbolizer -e app 0x%lx | sed -n 2p", address + 4),
                           kept(text_format("^%s:%.0f:", text_in(row, "file"), number_in(row, "line"))));
            cr_assert(number_in(row, "call_samples") <=
                      reported(kept(text_format("^%s$", functions[at])), "children_samples"));
        }
        cr_assert(calls, "%s", functions[at]);
    }
}

Test(annotate, header_lines_carry_cost_and_add_up) {
    record(NULL, "");
    json_t *heavy = run_json("tuiprof annotate --json out heavy");
    json_t *lines = json_object_get(heavy, "lines");
    cr_assert_eq(sum_of(lines, "self_samples"),
                 sum_of(instructions_of(json_object_get(heavy, "sites")), "self_samples"));
    const char *text = run_ok("tuiprof annotate out heavy");
    ASSERT_MATCHES(text, "100.0% +[0-9]+ +return stir<1>\\(state, 3 \\* steps\\);");
    ASSERT_MATCHES(text, "stir<1> \\(inlined\\)");
    ASSERT_MATCHES(text, "annotated.hpp");
    ASSERT_MATCHES(text, "% +[0-9]+ +state = state \\* 6364136223846793005");
    ASSERT_MATCHES(text, "imulq? +%r");
    ASSERT_MATCHES(run_ok("tuiprof annotate -M intel out heavy"), "imul +r");
}

Test(annotate, a_cold_part_is_listed_with_its_function) {
    record(NULL, "");
    ASSERT_MATCHES(run_ok("nm app"), "descend.*\\.cold");
    cr_assert_eq(json_array_size(sites_of("descend")), 1);
    ASSERT_MATCHES(run_ok("tuiprof annotate out descend"), "cold code:\n(.*\n)*.*call +abort");
}

Test(annotate, source_that_is_moved_changed_or_embedded) {
    require_tool("clang++");
    run_ok("mkdir -p tree/src tree/build && cp " PROGRAMS "/annotated.?pp tree/src && cd tree/build && "
           "clang++ -O2 -gdwarf-5 ../src/annotated.cpp -o ../../app");
    record_built();
    run_ok("tuiprof record --embed-source -o whole -- ./app");
    const char *line = "state = state \\* 6364";
    ASSERT_MATCHES(run_ok("tuiprof annotate out 'stir<1>'"), line);
    run_ok("rm -r .cache && mv tree moved && rmdir moved/build && touch -d tomorrow moved/src/*");
    ASSERT_MATCHES(run_ok("tuiprof annotate out 'stir<1>'"), "Source not found.*annotated.hpp\n.*% +[0-9]+\n");
    ASSERT_MATCHES(run_ok("tuiprof annotate whole 'stir<1>'"), line);
    const char *mapped = "tuiprof annotate --source-map $PWD/tree=moved out 'stir<1>'";
    ASSERT_MATCHES(run_ok("%s", mapped), line);
    ASSERT_LACKS(run_ok("%s", mapped), "Source (has|is|not)");
    run_ok("sed -i 1d moved/src/annotated.hpp");
    ASSERT_MATCHES(run_ok("%s", mapped), "changed since the build");
}

Test(annotate, a_perf_recording_gets_its_code_from_the_binary) {
    require_perf_events();
    require_tool("perf");
    build_program("app", "annotated.cpp", NULL, "");
    run_ok("env -i $(command -v perf) record -q -N -e cpu-clock:u -F 2000 -o out -- ./app");
    ASSERT_MATCHES(run_ok("tuiprof annotate out 'stir<1>'"), "inlined into heavy\n(.*\n)*.*imul");
    cr_assert_eq(sum_of(instructions_of(sites_of("stir<1>")), "self_samples"), reported("^stir<1>", "self_samples"));

    run_ok("rm -rf app .cache");
    const char *hottest =
        text_in(json_array_get(json_object_get(run_json("tuiprof report --json out"), "rows"), 0), "name");
    ASSERT_MATCHES(run_ok("tuiprof annotate out '%s'", hottest), "No instructions: .*app.*Sampled offsets");
}

Test(annotate, stripped_code_disassembles) {
    record(NULL, "-s");
    const char *hottest =
        text_in(json_array_get(json_object_get(run_json("tuiprof report --json out"), "rows"), 0), "name");
    const char *text = run_ok("tuiprof annotate out '%s'", hottest);
    ASSERT_MATCHES(text, "no line information");
    ASSERT_MATCHES(text, "imul");
}

Test(annotate, unclear_names_list_the_nearest) {
    write_text("in.folded", "main;stir<1> 3\nmain;stir<2> 1\n");
    struct outcome outcome = run("tuiprof annotate in.folded stir");
    cr_assert(outcome.status == 1 && !*outcome.out);
    ASSERT_MATCHES(outcome.err, "ambiguous.*\n.*stir<…>\n +75.0% +stir<1>\n +25.0% +stir<2>\n");
    outcome = run("tuiprof annotate in.folded mian");
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.err, "'mian'.*nearest.*\n.* main\n");
    outcome = run("tuiprof annotate --ignore '<2>' in.folded 'stir<2>'");
    cr_assert_eq(outcome.status, 1);
    ASSERT_MATCHES(outcome.err, "filters");
    ASSERT_MATCHES(run_ok("tuiprof annotate in.folded main"), "75.0% .* stir<1>\n(.*\n)*.*names, but no addresses");
}
