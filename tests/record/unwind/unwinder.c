/* The unwinder on samples that perf takes of real programs. */
#include "support/perf_writer.h"
#include "support/replay.h"

SCRATCH_SUITE(unwinder);

static void record(const char *command) {
    require_tool("perf");
    require_perf_events();
    run_ok("perf record -q -N --no-bpf-event -e cpu-clock:u -F 2000 --user-callchains --call-graph dwarf,16384 -o "
           "perf.data %s",
           command);
}

static void expect_libunwinds_stacks(const char *command) {
    record(command);
    SCOPED(replay_close) struct replay replay;
    SCOPED(index_array_free) index_array ours = {0};
    SCOPED(index_array_free) index_array theirs = {0};
    struct error error;
    cr_assert(replay_open(&replay, "perf.data", &error), "%s", error.text);
    size_t compared = 0;
    ARRAY_EACH (sample, replay.samples) {
        replay.unwinder.always_libunwind = false;
        replay_unwind(&replay, sample, &ours);
        replay.unwinder.always_libunwind = true;
        bool whole = replay_unwind(&replay, sample, &theirs) == UNWIND_COMPLETE;
        size_t count = theirs.count - !whole;
        if (ours.count < count || (whole && ours.count != count) ||
            memcmp(ours.items, theirs.items, count * sizeof *ours.items) != 0)
            cr_assert_fail("%s: the stacks differ from %#lx", command, sample->registers.pc);
        compared += whole;
    }
    cr_assert(compared > 50 && compared >= replay.samples.count * 9 / 10, "%s: libunwind finished %zu of %zu", command,
              compared, replay.samples.count);
}

Test(unwinder, agrees_with_libunwind_in_corners) {
    static const char *const cases[] = {"signal", "realigned", "callback", "vdso", "plt"};
    build_program("corners", "corners.c", NULL, "");
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        expect_libunwinds_stacks(kept(text_format("./corners %s", cases[at])));
}

Test(unwinder, agrees_with_libunwind_in_a_compiler) {
    require_tool("g++");
    const char *compiler = strtok(kept(text_copy(run_ok("g++ -print-prog-name=cc1"))), "\n");
    run_ok("gcc -E " PROGRAMS "/corners.c -o corners.i");
    expect_libunwinds_stacks(kept(text_format("%s -quiet -O3 -fpreprocessed corners.i -o corners.s", compiler)));
}

/* Shows a few words of the copy at a time. */
static void move_window(struct stack_memory *window, uint64_t address) {
    const struct stack_memory *copy = window->context;
    uint64_t offset = address - copy->start;
    if (offset < copy->size)
        *window = (struct stack_memory){copy->bytes + offset, address, LESSER(copy->size - offset, 24),
                                        .fetch = move_window, .context = window->context};
}

Test(unwinder, a_moving_window_gives_the_same_frames_as_a_copy) {
    build_program("corners", "corners.c", NULL, "");
    record("./corners signal");
    SCOPED(replay_close) struct replay replay;
    SCOPED(index_array_free) index_array copied = {0};
    SCOPED(index_array_free) index_array fetched = {0};
    struct error error;
    cr_assert(replay_open(&replay, "perf.data", &error), "%s", error.text);
    ARRAY_EACH (sample, replay.samples) {
        struct replayed_sample windowed = *sample;
        windowed.stack = (struct stack_memory){.fetch = move_window, .context = &sample->stack};
        cr_assert(replay_unwind(&replay, sample, &copied) == replay_unwind(&replay, &windowed, &fetched));
        cr_assert(index_array_equal(&copied, &fetched));
        cr_assert(replay.unwinder.frames.items[0].stack_pointer == sample->stack.start);
    }
}

Test(unwinder, finds_a_frame_whose_address_is_kept_below_the_stack_pointer) {
    if (architecture_of_host() != ARCHITECTURE_X86_64)
        cr_skip_test("the program is for x86-64");
    build_program("sliding", "sliding.c", NULL, "");
    record("./sliding");
    const char *stacks = stacks_by("function", "");
    ASSERT_MATCHES(stacks, "(^|\n)slide! main [^\n]* _start\n");
    ASSERT_LACKS(stacks, "slide! \\.\\.\\.");
}

Test(unwinder, go_gets_no_caller_from_a_stack_that_it_has_left) {
    require_tool("go");
    run_ok("cp " PROGRAMS "/garbage.go . && GOCACHE=" BUILD_DIR "/go-cache go build garbage.go");
    record("./garbage");
    const char *stacks = stacks_by("function", "");
    ASSERT_MATCHES(stacks, "main.main runtime.main runtime.goexit[.abi0]*\n");
    ASSERT_MATCHES(stacks, "runtime.systemstack[.abi0]*\n");
    ASSERT_LACKS(stacks, "runtime.systemstack[.abi0]*!? ");
    ASSERT_LACKS(stacks, "runtime.nanotime1[.abi0]*!? \\.\\.\\.");
}
