/* Real recordings of the stacks in tests/programs/corners.c. */
#include "core/base/buffer.h"
#include "support/support.h"

SCRATCH_SUITE(stacks);

/* A sample's functions, innermost first, as " stuck middle:31 main": an exact frame's name has '!' after it, and one
 * in corners.c its line. */
static const char *spell(json_t *sample) {
    struct buffer text = {0};
    json_t *frames = json_object_get(sample, "frames");
    for (size_t at = 0; at < json_array_size(frames); at++) {
        json_t *frame = json_array_get(frames, at);
        buffer_format(&text, " %s%s", text_in(frame, "function"),
                      json_is_true(json_object_get(frame, "exact")) ? "!" : "");
        if (text_in(frame, "file") && text_ends_with(text_in(frame, "file"), "corners.c"))
            buffer_format(&text, ":%d", (int)json_integer_value(json_object_get(frame, "line")));
    }
    return kept(buffer_take_text(&text));
}

static json_t *record_case(const char *name, const char *build_flags, const char *record_flags) {
    require_perf_events();
    build_program("corners", "corners.c", NULL, kept(text_format("-falign-functions=1 %s", build_flags)));
    run_ok("tuiprof record -e cpu-clock:u -F 500 %s -- ./corners %s", record_flags, name);
    return run_json_lines("tuiprof script --json");
}

/* Nearly every sample whose leaf matches `leaf` has a stack that matches `whole`. Returns one of them. */
static json_t *expect_stacks(json_t *samples, const char *leaf, const char *whole) {
    json_t *example = NULL;
    size_t wrong = 0;
    for (size_t at = 0; at < json_array_size(samples); at++) {
        const char *stack = spell(json_array_get(samples, at));
        if (!matches(stack, leaf))
            continue;
        if (matches(stack, whole))
            example = json_array_get(samples, at);
        else
            cr_assert(++wrong <= 2, "/%s/ does not match%.2000s", whole, stack);
    }
    cr_assert(example, "no sample in /%s/", leaf);
    return example;
}

static int line_of(const char *comment) {
    return (int)strtol(run_ok("grep -n \"/\\* %s \\*/\" " PROGRAMS "/corners.c", comment), NULL, 10);
}

#define TO_THE_ROOT " main:[0-9]+ .* _start$"

Test(stacks, a_caller_is_at_its_call_not_at_what_follows) {
    json_t *samples = record_case("returns", "", "");
    expect_stacks(samples, "^ stuck",
                  kept(text_format("^ stuck!:[0-9]+ middle:%d" TO_THE_ROOT, line_of("stuck's call"))));
    ASSERT_LACKS(run_ok("tuiprof report"), "bump");
}

Test(stacks, a_call_that_ends_its_function) {
    json_t *samples = record_case("noreturn", "", "");
    const char *whole = kept(text_format("^ bump!:%d forever!:%d last_call:%d" TO_THE_ROOT, line_of("bump's line"),
                                         line_of("bump's call"), line_of("the last instruction")));
    json_t *caller = json_array_get(json_object_get(expect_stacks(samples, "^ bump", whole), "frames"), 2);
    char *size;
    uint64_t start = strtoull(run_ok("nm -S corners | grep ' last_call$'"), &size, 16);
    cr_assert(address_in(caller, "address") == start + strtoull(size, NULL, 16),
              "the return address is shown unchanged");
    cr_assert((address_in(caller, "ip") - address_in(caller, "address")) % 4096 == 0 &&
              address_in(caller, "ip") > address_in(caller, "address"));
}

Test(stacks, through_a_signal_handler) {
    static const char *const links[] = {"", "-static"};
    for (size_t at = 0; at < COUNT_OF(links); at++)
        expect_stacks(record_case("signal", links[at], ""), "^ stuck",
                      "^ stuck!:[0-9]+ handler:[0-9]+ [^ ]+ first_byte!:[0-9]+" TO_THE_ROOT);
}

Test(stacks, hundreds_of_frames_with_alloca) {
    json_t *sample =
        expect_stacks(record_case("deep", "", ""), "^ stuck", "^ stuck!:[0-9]+( nest:[0-9]+)+" TO_THE_ROOT);
    cr_assert(json_array_size(json_object_get(sample, "frames")) > 601);
}

Test(stacks, what_outgrows_the_copy_is_marked_and_gets_no_root) {
    expect_stacks(record_case("too-deep", "", "--call-graph dwarf,65528"), "^ stuck",
                  "^ stuck!:[0-9]+( nest:[0-9]+)+ \\[truncated\\]!?$");
    json_t *report = run_json("tuiprof report --json");
    cr_assert(number_in(report, "truncated") == number_in(row_named(report, "^\\[truncated\\]$"), "children_samples"));
    expect_stacks(record_case("huge-frame", "", "--call-graph dwarf,65528"), "^ stuck",
                  "^ stuck!:[0-9]+ nest:[0-9]+ \\[truncated\\]!?$");
}

Test(stacks, a_realigned_frame) {
    expect_stacks(record_case("realigned", "", ""), "^ stuck", "^ stuck!:[0-9]+ realigned:[0-9]+" TO_THE_ROOT);
}

Test(stacks, through_libc) {
    expect_stacks(record_case("callback", "", ""), "^ stuck", "^ stuck!:[0-9]+ order:[0-9]+ .*" TO_THE_ROOT);
}

Test(stacks, from_the_vdso) {
    expect_stacks(record_case("vdso", "", ""), "^ [^ ]*(vdso|clock_gettime)", " read_clock:[0-9]+" TO_THE_ROOT);
    cr_assert(number_in(row_named(run_json("tuiprof report --json --sort module"), "^\\[vdso\\]$"), "self") > 20);
}

Test(stacks, from_a_stub) {
    static const char *const links[] = {"", "-fcf-protection -Wl,-z,ibtplt"};
    for (size_t at = 0; at < COUNT_OF(links); at++)
        expect_stacks(record_case("plt", links[at], "-F 4000"), "^ [^ ]*(plt|_init!)",
                      "^ strlen@plt! call_import:[0-9]+" TO_THE_ROOT);
}

Test(stacks, frame_pointers_invent_nothing) {
    /* The leaf sets up no frame, so that walk cannot see its caller; a stack copy can. */
    expect_stacks(record_case("returns", "-fno-omit-frame-pointer -momit-leaf-frame-pointer", "--call-graph fp"),
                  "^ stuck", "^ stuck!:[0-9]+( middle:[0-9]+)?( main:[0-9]+)? [^ ]+$");
    expect_stacks(record_case("returns", "-O0", "--call-graph fp"), "^ stuck",
                  "^ stuck!:[0-9]+ middle:[0-9]+ main:[0-9]+ ");
}
