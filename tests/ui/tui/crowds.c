/* A live view of more threads than it keeps apart. */
#include "support/perf_writer.h"
#include "support/terminal.h"

#include "core/base/intern.h"
#include "sym/locate/files.h"

#include <fcntl.h>
#include <unistd.h>

SCRATCH_SUITE(browser_crowds);

enum {
    BATCHES = 4,
    THREADS_A_BATCH = 6000,
    FINISHED_ROUND = 68,
};

static uint64_t two(uint32_t first, uint32_t second) {
    return key_pair(second, first);
}

/* Each brief thread has one sample, and the main thread one in each batch. */
static void add_batch(struct perf_writer *writer, int batch) {
    perf_writer_add_sample(writer, (struct written_sample){0x1100});
    for (int32_t tid = 100 + batch * THREADS_A_BATCH; tid < 100 + (batch + 1) * THREADS_A_BATCH; tid++) {
        perf_writer_add_sample(writer, (struct written_sample){0x1200, .tid = tid});
        perf_writer_add_record(writer, PERF_RECORD_EXIT, 0,
                               WORDS(two(WRITTEN_PID, WRITTEN_PID), two(tid, WRITTEN_PID), 0));
    }
    for (int round = 0; round < 3; round++)
        perf_writer_add_record(writer, FINISHED_ROUND, 0, (struct words){0});
}

Test(browser_crowds, ended_threads_merge_and_every_sample_stays) {
    SCOPED(perf_writer_free) struct perf_writer writer = {0};
    perf_writer_add_event(&writer, "cycles", (struct perf_event_attr){0});
    perf_writer_add_mapping(&writer, (struct written_mapping){0x1000, 0x1000, 0, "/gone/server"});
    perf_writer_save_pipe(&writer);
    cr_assert(mkfifo("pipe", 0600) == 0);
    int pipe = open("pipe", O_RDWR | O_CLOEXEC);
    struct terminal *terminal = terminal_start(100, 24, "tuiprof - < pipe");
    run_ok("cat perf.data > pipe");
    for (int batch = 0; batch < BATCHES; batch++) {
        writer.records.count = 0;
        add_batch(&writer, batch);
        cr_assert(file_write_all(pipe, writer.records.items, writer.records.count));
        SCREEN_SHOWS(terminal, kept(text_format(" %d,00%d samples", (batch + 1) * THREADS_A_BATCH / 1000, batch + 1)));
    }
    close(pipe);
    SCREEN_SHOWS(terminal, "ENDED");
    terminal_press(terminal, "q y");
    cr_assert_eq(terminal_finish(terminal), 0);

    struct outcome whole = run("tuiprof report --json --sort thread profile.tuiprof");
    ASSERT_MATCHES(whole.err, "merged by name");
    json_t *report = kept(json_loads(whole.out, 0, NULL));
    cr_assert_eq(number_in(report, "samples"), BATCHES * (THREADS_A_BATCH + 1));
    cr_assert_lt(json_array_size(json_object_get(report, "rows")), BATCHES * THREADS_A_BATCH * 3 / 4);
    cr_assert_eq(number_in(run_json("tuiprof report --json --tid %d profile.tuiprof", WRITTEN_PID), "samples"),
                 BATCHES);
}
