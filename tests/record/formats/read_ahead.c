/* Files that are large enough to be read by several threads. A pipe is read by one, and is the reference. */
#include "core/profile.h"
#include "record/formats/load.h"
#include "support/perf_writer.h"

SCRATCH_SUITE(read_ahead);

enum {
    FINISHED_ROUND = 68,
    ROUNDS = 12,
    CPUS = 3,
    RUN_SAMPLES = 5000,
    SAMPLES = ROUNDS * CPUS * RUN_SAMPLES,
};

/* The CPUs' samples take turns in time. Each round's code is mapped at its start, in the last CPU's run. */
static void write_recording(void (*save)(const struct perf_writer *)) {
    SCOPED(perf_writer_free) struct perf_writer writer = {false, "x86_64", "elsewhere", "3.10.0"};
    perf_writer_add_event(&writer, "cycles", (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN});
    uint64_t seed = 1;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t start = 1000000 * (round + 1);
        for (int32_t cpu = 0; cpu < CPUS; cpu++) {
            writer.time = start;
            if (cpu == CPUS - 1)
                perf_writer_add_mapping(&writer,
                                        (struct written_mapping){0x1000, 0x9000, 0, round % 2 ? "/odd" : "/even"});
            for (uint64_t at = 1; at <= RUN_SAMPLES; at++) {
                uint64_t ip = 0x1000 + random_below(&seed, 500);
                uint64_t caller = 0x2000 + random_below(&seed, 500);
                writer.time = start + 10 * at + (uint64_t)cpu;
                perf_writer_add_sample(&writer,
                                       (struct written_sample){ip, WORDS(PERF_CONTEXT_USER, ip, caller, 0x3000),
                                                               .tid = WRITTEN_PID + cpu});
            }
        }
        perf_writer_add_record(&writer, FINISHED_ROUND, 0, (struct words){0});
    }
    save(&writer);
}

static void write_both_formats(void) {
    write_recording(perf_writer_save_pipe);
    run_ok("tuiprof export --format tuiprof -o own perf.data");
}

Test(read_ahead, records_are_applied_in_time_order) {
    write_recording(perf_writer_save_file);
    SCOPED(profile_free) struct profile profile;
    profile_init(&profile);
    struct error error;
    cr_assert(load_profile((char *[]){(char[]){"perf.data"}}, 1, &(struct load_options){0}, &profile, &error), "%s",
              error.text);
    const struct trace *trace = &profile.trace;
    size_t right = 0;
    uint64_t time = 0;
    SAMPLES_EACH (sample, trace->samples) {
        uint32_t module = trace->addresses.items[trace->stacks.items[sample->stack].address].module;
        const char *wanted = right / (SAMPLES / ROUNDS) % 2 ? "/odd" : "/even";
        right += sample->time > time && text_equal(trace->modules.items[module].path, wanted);
        time = sample->time;
    }
    cr_assert_eq(right, SAMPLES);
}

Test(read_ahead, a_file_gives_what_a_pipe_does_whole_or_cut_short) {
    write_both_formats();
    static const char *const files[] = {"perf.data", "own"};
    for (size_t at = 0; at < 2 * COUNT_OF(files); at++) {
        const char *file = files[at / 2];
        if (at % 2)
            run_ok("truncate -s -1001 %s", file);
        run_ok("test $(wc -c <%s) -gt 524288", file);
        struct outcome outcome = run("tuiprof export --format folded -o whole.%zu %s", at, file);
        cr_assert(outcome.status == 0 && matches(outcome.err, "damaged|ends early|cut short") == at % 2, "%s",
                  outcome.err);
        run_ok("cat %s | tuiprof export --format folded -o piped.%zu - && cmp whole.%zu piped.%zu", file, at, at, at);
    }
    run_ok("cmp whole.0 whole.2 && test $(awk '{n += $NF} END {print n}' whole.0) -ge %d", SAMPLES);
}

static bool stops_at_a_third(void *stopped, const char *doing, uint64_t done, uint64_t total) {
    (void)doing;
    return !(*(bool *)stopped |= done > total / 3 && done < total);
}

Test(read_ahead, a_cancel_ends_the_reading) {
    write_both_formats();
    char *files[] = {(char[]){"perf.data"}, (char[]){"own"}};
    for (size_t at = 0; at < COUNT_OF(files); at++) {
        SCOPED(profile_free) struct profile profile;
        profile_init(&profile);
        struct error error;
        struct load_options options = {.progress = {stops_at_a_third, &(bool){false}}};
        cr_assert(!load_profile(&files[at], 1, &options, &profile, &error) && error.kind == ERROR_CANCELLED);
        cr_assert_lt(profile.trace.samples.count, SAMPLES);
    }
}
