/* Which of this machine's binaries, and which kernel symbols, may name a recording's addresses. */
#include "support/perf_writer.h"
#include "sym/kernel/kernel.h"

#include <sys/stat.h>
#include <sys/utsname.h>

SCRATCH_SUITE(perf_data_identity);

static struct perf_writer begin(bool here) {
    static struct utsname system;
    uname(&system);
    struct perf_writer writer = {false, "x86_64", here ? system.nodename : "elsewhere", system.release};
    perf_writer_add_event(&writer, "cycles", (struct perf_event_attr){0});
    return writer;
}

static uint64_t build(const char *flags) {
    build_program("corners", "corners.c", NULL, kept(text_format("-no-pie %s", flags)));
    return address_of_symbol("corners", "middle");
}

#define NAMED "^middle!\n$"
#define UNNAMED "^corners\\+0x[0-9a-f]+!\n$"

Test(perf_data_identity, a_binary_is_found_by_its_build_id_and_another_build_is_refused) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false);
    uint64_t address = build("");
    perf_writer_add_program(&writer, "corners");
    perf_writer_add_sample(&writer, (struct written_sample){address});
    perf_writer_save_file(&writer);
    ASSERT_MATCHES(stacks_by("function", ""), NAMED);
    run_ok("mkdir -p flat root$PWD && cp corners flat && cp corners root$PWD");
    build("-O0");
    ASSERT_MATCHES(stacks_by("function", ""), UNNAMED);
    ASSERT_MATCHES(run_ok("tuiprof info perf.data"), "another build");
    ASSERT_MATCHES(stacks_by("function", "--symfs /"), UNNAMED);
    ASSERT_MATCHES(stacks_by("function", "--symfs root"), NAMED);
    ASSERT_MATCHES(stacks_by("function", "--debug-dir flat"), NAMED);
    require_tool("perf");
    run_ok("perf buildid-cache -a flat/corners");
    ASSERT_MATCHES(stacks_by("function", ""), NAMED);
}

Test(perf_data_identity, a_debug_file_serves_for_want_of_the_binary) {
    static const char *const links[] = {"", "-fuse-ld=lld", "-fuse-ld=gold -no-pie"};
    require_perf_events();
    require_tool("perf");
    write_text("gone.c",
               "static inline void inner(void) { for (long i = 0; i < 150000000; i++) __asm__ volatile(\"\"); }\n"
               "__attribute__((noinline)) int outer(void) { inner(); return 0; }\n"
               "int main(void) { return 2 * outer(); }\n");
    for (size_t at = 0; at < COUNT_OF(links); at++) {
        run_ok("gcc -O1 -g %s gone.c -o gone && mkdir -p store && objcopy --only-keep-debug gone store/gone.debug && "
               "env -i $(command -v perf) record -q -N -e cpu-clock:u --call-graph dwarf,1024 ./gone && rm gone",
               links[at]);
        json_t *report = run_json("tuiprof report --json --debug-dir store perf.data");
        cr_assert(number_in(row_named(report, "^inner$"), "self") > 50, "%s", links[at]);
        cr_assert(number_in(row_named(report, "^\\[truncated"), "children") > 50, "callers are not guessed");
        ASSERT_MATCHES(run_ok("tuiprof report --sort line --debug-dir store perf.data"), "gone.c:1");
    }
    ASSERT_MATCHES(run_ok("tuiprof info --debug-dir store perf.data"), "only its debug file is at hand");
}

static void save_without_build_id(bool here, uint64_t address, uint64_t inode_error) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(here);
    struct stat status;
    cr_assert(stat("corners", &status) == 0);
    perf_writer_add_mapping(&writer, (struct written_mapping){0x401000, 0x1000, 0x1000, kept(realpath("corners", NULL)),
                                                              status.st_ino + inode_error});
    perf_writer_add_sample(&writer, (struct written_sample){address});
    perf_writer_save_pipe(&writer);
}

Test(perf_data_identity, without_a_build_id_only_the_unchanged_file_on_this_host_serves) {
    uint64_t address = build("-Wl,-Ttext-segment=0x400000,-z,separate-code,-z,max-page-size=4096");
    save_without_build_id(false, address, 0);
    ASSERT_MATCHES(stacks_by("function", ""), UNNAMED);
    ASSERT_MATCHES(stacks_by("function", "--symfs /"), NAMED);
    save_without_build_id(true, address, 1);
    ASSERT_MATCHES(stacks_by("function", ""), UNNAMED);
    save_without_build_id(true, address, 0);
    ASSERT_MATCHES(stacks_by("function", ""), NAMED);
    run_ok("sleep 0.05 && cp corners copy && cp -p copy corners");
    ASSERT_MATCHES(stacks_by("function", ""), UNNAMED);
}

static void save_kernel_sample(bool here, uint64_t base, uint64_t address) {
    SCOPED(perf_writer_free) struct perf_writer writer = begin(here);
    if (base)
        perf_writer_add_mapping(&writer, (struct written_mapping){base, 0x1234, base, "[kernel.kallsyms]_text"});
    perf_writer_add_sample(&writer, (struct written_sample){address});
    perf_writer_save_pipe(&writer);
}

Test(perf_data_identity, this_kernels_symbols_serve_only_a_recording_of_it) {
    uint64_t base = kernel_text_base();
    if (!base)
        cr_skip_test("the kernel's addresses are hidden");
    uint64_t address = strtoull(run_ok("grep -m1 ' T schedule$' /proc/kallsyms"), NULL, 16);
    save_kernel_sample(true, base, address);
    cr_assert_str_eq(stacks_by("function", ""), "schedule!\n");
    save_kernel_sample(false, base, address);
    ASSERT_MATCHES(stacks_by("function", ""), "^\\[kernel.kallsyms\\]\\+0x");
    save_kernel_sample(true, base + (2 << 20), address);
    ASSERT_MATCHES(stacks_by("function", ""), "^\\[kernel.kallsyms\\]\\+0x");
    save_kernel_sample(true, 0, address);
    ASSERT_MATCHES(run("tuiprof report perf.data").err, "does not say where the kernel lay");
}

Test(perf_data_identity, a_given_kallsyms_names_the_kernel_and_its_modules) {
    const uint64_t module = 0xffffffffc0100000;
    const uint64_t program = 0xffffffffc0200000;
    SCOPED(perf_writer_free) struct perf_writer writer = begin(false);
    perf_writer_add_mapping(&writer, (struct written_mapping){module, 0x1000, 0, "/lib/modules/6.1/snd-pcm.ko.xz"});
    perf_writer_add_mapping(&writer,
                            (struct written_mapping){IN_KERNEL(0), 0x7e000000, IN_KERNEL(0), "[kernel.kallsyms]_text"});
    uint64_t name[2];
    memcpy(name, "bpf_prog_1_drop", sizeof name);
    perf_writer_add_record(&writer, PERF_RECORD_KSYMBOL, 0, WORDS(program, UINT64_C(1) << 32 | 64, name[0], name[1]));
    const uint64_t addresses[] = {IN_KERNEL(0x110), IN_KERNEL(0x210), module + 8, program + 8};
    for (size_t at = 0; at < COUNT_OF(addresses); at++)
        perf_writer_add_sample(&writer, (struct written_sample){addresses[at]});
    perf_writer_save_file(&writer);
    cr_assert_str_eq(stacks_by("module", ""),
                     "[kernel.kallsyms]!\n[kernel.kallsyms]!\n[snd_pcm]!\n[bpf_prog_1_drop]!\n");
    write_text("moved", "ffffffff85000000 T _text\nffffffff85000100 t work\nffffffff85000200 T _etext\n"
                        "ffffffffc0100000 t play\t[snd_pcm]\n");
    cr_assert_str_eq(stacks_by("function", "--kallsyms moved"),
                     "work!\n[kernel.kallsyms]+0xffffffff81000210!\nplay!\nbpf_prog_1_drop!\n");
    write_text("other", "ffffffff81000040 T _text\nffffffff81000100 t work\n");
    ASSERT_MATCHES(run("tuiprof report --kallsyms other perf.data").err, "other is of another kernel");
}
