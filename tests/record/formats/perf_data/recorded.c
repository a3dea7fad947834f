/* Recordings that perf makes, with perf as the oracle. */
#include "support/perf_writer.h"

#include <signal.h>

SCRATCH_SUITE(perf_data_recorded);

#define PERF "perf record -q -N -F 1000 "
#define WHOLE_STACK "(^|\n)stuck! middle main [^\n]* _start\n"

static void prepare(const char *flags) {
    require_tool("perf");
    require_perf_events();
    build_program("corners", "corners.c", NULL, flags);
}

/* Each sample's time, period and address are those that perf prints. */
static void expect_perfs_samples(void) {
    const char *theirs = run_ok("perf script -i perf.data --ns -G -F time,period,ip | tr -d .: | "
                                "awk '{ sub(/^0+/, \"\", $1); print $1, $2, \"0x\" $3 }' | sort");
    json_t *samples = run_json_lines("tuiprof script --json perf.data");
    SCOPED(buffer_free) struct buffer ours = {0};
    for (size_t at = 0; at < json_array_size(samples); at++) {
        json_t *sample = json_array_get(samples, at);
        buffer_format(&ours, "%lld %lld %s\n", json_integer_value(json_object_get(sample, "time")),
                      json_integer_value(json_object_get(sample, "period")),
                      text_in(json_array_get(json_object_get(sample, "frames"), 0), "ip"));
    }
    write_text("ours", buffer_text(&ours));
    cr_assert(json_array_size(samples) > 20);
    cr_assert_str_eq(run_ok("sort ours"), theirs);
}

Test(perf_data_recorded, each_form_has_perfs_samples_and_whole_stacks) {
    static const char *const forms[] = {
        "-o perf.data",
        "-z --buildid-mmap -o perf.data",
        "-o - >perf.data",
        "--threads -z -o perf.data",
    };
    prepare("");
    for (size_t at = 0; at < COUNT_OF(forms); at++) {
        run_ok("rm -rf perf.data; " PERF "-e cpu-clock:u --user-callchains --call-graph dwarf %s ./corners returns",
               forms[at]);
        expect_perfs_samples();
        ASSERT_MATCHES(stacks_by("function", ""), WHOLE_STACK);
    }
    run_ok("cp perf.data/data part");
    ASSERT_MATCHES(run("tuiprof report part").err, "part is one part of a recording");
}

Test(perf_data_recorded, a_group_read_by_its_leader) {
    prepare("");
    run_ok(PERF "-e '{cpu-clock,task-clock}:uS' ./corners returns");
    expect_perfs_samples();
}

Test(perf_data_recorded, build_ids_injected_into_a_pipe_outlast_a_copy_of_the_binary) {
    prepare("");
    run_ok(PERF "-e cpu-clock:u -o - ./corners returns | perf inject -b >perf.data");
    run_ok("cp corners copy && mv copy corners");
    ASSERT_MATCHES(stacks_by("function", ""), "(^|\n)stuck!");
}

Test(perf_data_recorded, a_pipe_uses_this_kernels_vdso) {
    prepare("");
    run_ok(PERF "-e cpu-clock:u --user-callchains --call-graph dwarf -o - ./corners vdso >perf.data");
    ASSERT_MATCHES(stacks_by("module", ""), "(^|\n)\\[vdso\\]! [^\n]*/corners\n");
}

Test(perf_data_recorded, metadata_and_copies_that_were_too_small) {
    prepare("");
    run_ok(PERF "-e cpu-clock:u --user-callchains --call-graph dwarf,1024 ./corners deep");
    const char *info = run_ok("tuiprof info perf.data 2>&1");
    ASSERT_MATCHES(info, "corners [0-9]+");
    ASSERT_MATCHES(info, "1000 Hz");
    ASSERT_MATCHES(info, "record .*corners deep");
    ASSERT_MATCHES(info, kept(text_format("kernel:? +%.4s", run_ok("uname -r"))));
    ASSERT_MATCHES(info, "[0-9]+ of the stacks went deeper than the 1024 bytes that perf copied");
}

Test(perf_data_recorded, a_file_whose_writer_was_killed) {
    prepare("");
    pid_t perf = start(PERF "-e cpu-clock:u --user-callchains --call-graph dwarf -m 32 sh -c 'while kill -0 $PPID; do "
                            "./corners returns; done'");
    EVENTUALLY(run("test $(stat -c %%s perf.data) -gt 500000").status == 0);
    kill(perf, SIGKILL);
    finish(perf);
    ASSERT_MATCHES(run("tuiprof report perf.data").err, "perf did not finish perf.data");
    ASSERT_MATCHES(stacks_by("ip", ""), "^(0x[^\n]*\n){20}");
}

Test(perf_data_recorded, an_export_stands_alone_and_has_no_stack_contents) {
    prepare("");
    /* Now and then no stack copy reaches the environment, which lies a random gap above the first frame. */
    run_ok(
        "for try in $(seq 20); do env -i SECRET=hunter2hunter2 $(command -v perf) record -q -N -F 500 -e cpu-clock:u "
        "--user-callchains --call-graph dwarf,65528 ./corners returns && grep -q hunter2hunter2 perf.data && exit; "
        "done; exit 1");
    const char *before = stacks_by("function", "");
    run_ok("tuiprof export --format tuiprof -o out perf.data && rm corners && mv out perf.data");
    cr_assert_str_eq(stacks_by("function", ""), before);
    ASSERT_LACKS(run_ok("strings perf.data; tuiprof info perf.data"), "hunter2");
}
