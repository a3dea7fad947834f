/* Code is named and unwound wherever it was mapped from, and never from a file whose code it is not. */
#include "support/live.h"

SCRATCH_SUITE(origins);

static void build(void) {
    require_perf_events();
    require_tool("ld.gold");
    build_program("images", "images.c", NULL, "-D_GNU_SOURCE");
    build_program("library.so", "images.c", NULL, "-DLIBRARY -shared -fPIC -nostdlib -Wl,-e,entry");
    build_program("gold.so", "images.c", NULL, "-DLIBRARY -shared -fPIC -fuse-ld=gold");
    run_ok(
        "cp library.so moved.so && cp library.so unloaded.so && seq 30000 >archive && for file in archive images; do "
        "truncate -s %%4096 $file && head -c 65536 /dev/zero | cat library.so - | head -c 65536 >>$file; done");
}

#define WHOLE(kind) ";_start;[^\n]*;main;via_" kind ";entry[^;]*;private_work "
/* What a process's memory holds has no name for the library's static function. */
#define EXPORTS(kind) ";_start;[^\n]*;main;via_" kind ";entry[^;]*;[^;]*\\+0x[0-9a-f]+ "

static const char *const from_any_recording[] = {
    ";_start;[^\n]*;main;via_program;own_work ",
    WHOLE("archive"),
    WHOLE("itself"),
    NULL,
};

static const char *const from_the_process[] = {
    WHOLE("moved"),       WHOLE("moved_with_header"),
    WHOLE("memfd"),       WHOLE("deleted"),
    EXPORTS("anonymous"), WHOLE("closed") "|" EXPORTS("closed"),
    "\\[jit [0-9]+\\]",   NULL,
};

static const char *first_missing(const char *stacks, const char *const *patterns) {
    while (*patterns && matches(stacks, *patterns))
        patterns++;
    return *patterns;
}

static pid_t start_images(const char *user) {
    pid_t target = start("%s ./images", user);
    EVENTUALLY(access("ready", F_OK) == 0);
    return target;
}

/* Lets the target run until the recording has these stacks. */
static void await_stacks(const char *const *patterns) {
    while (*patterns)
        await_stack(*patterns++);
}

/* Returns what `info` says. */
static const char *finish_recording(pid_t recorder, pid_t target) {
    write_text("done", "");
    cr_assert(finish(recorder) == 0 && (!target || finish(target) == 0));
    const char *info = run_ok("tuiprof info out 2>&1");
    ASSERT_LACKS(run_ok("tuiprof export --format folded -o - out"), "via_reused;(entry|private_work)");
    return info;
}

static void check_live(const char *user, bool attaches, const char *flags) {
    require_ptrace();
    build();
    pid_t target = attaches ? start_images(user) : 0;
    pid_t recorder = start("%s %s record -o out %s %s 2>messages", user, *user ? "./tuiprof" : "tuiprof", flags,
                           attaches ? (char *)kept(text_format("-p %d", target)) : "-- ./images");
    await_stacks(from_any_recording);
    await_stacks(from_the_process);
    const char *info = finish_recording(recorder, target);
    ASSERT_LACKS(info, "could not be compared");
    ASSERT_MATCHES(info, "read from the process's memory");
}

Test(origins, launched) {
    check_live("", false, "-e cpu-clock:u");
}

Test(origins, launched_by_an_ordinary_user) {
    check_live(as_ordinary_user(), false, "-e cpu-clock:u");
}

Test(origins, attached_by_an_ordinary_user) {
    check_live(as_ordinary_user(), true, "-e cpu-clock:u");
}

Test(origins, attached_by_ptrace) {
    check_live("", true, "--backend ptrace");
}

/* As under Yama, the mappings can be read and the memory cannot. */
Test(origins, attached_without_the_right_to_read_memory) {
    require_root();
    const char *user = as_ordinary_user();
    build();
    pid_t target = start_images(user);
    pid_t recorder = start(
        "setpriv --bounding-set=-dac_override,-dac_read_search ./tuiprof record -e cpu-clock:u -o out -p %d 2>messages",
        target);
    await_stacks(from_any_recording);
    await_stacks((const char *[]){WHOLE("moved"), WHOLE("moved_with_header"), "via_reused;\\[jit", NULL});
    ASSERT_MATCHES(finish_recording(recorder, target), "moved.so. [^\n]*could not be compared");
}

Test(origins, from_perf_data_of_a_running_process) {
    require_tool("perf");
    build();
    pid_t target = start_images("");
    for (int tries = 0; first_missing(
             run("env -i $(command -v perf) record -q -N -e cpu-clock:u --call-graph dwarf,4096 -p %d sleep 0.2 && "
                 "tuiprof export --format folded -o - perf.data",
                 target)
                 .out,
             from_any_recording);
         tries++)
        cr_assert(tries < 10);
    write_text("done", "");
    cr_assert(finish(target) == 0);
}

Test(origins, from_perf_data) {
    require_tool("perf");
    build();
    run_ok("env -i $(command -v perf) record -q -N -e cpu-clock:u -F 4000 --call-graph dwarf,4096 ./images 20");
    struct outcome stacks = run("tuiprof export --format folded -o - perf.data");
    cr_assert(!first_missing(stacks.out, from_any_recording), "%s", stacks.out);
    ASSERT_LACKS(stacks.out, "via_reused;(entry|private_work)");
    const char *info = run_ok("tuiprof info perf.data 2>&1");
    ASSERT_MATCHES(info, "took the place of code in [^ ]*/images\\.");
    run_ok("cp archive copy && mv copy archive");
    ASSERT_LACKS(run_ok("tuiprof export --format folded -o - perf.data"), "via_archive;entry");
}
