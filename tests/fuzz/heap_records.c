/* Takes any bytes for the records that a command writes under --heap. */
#include "record/sampler/heap/processes.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum {
    NO_SUCH_PID = 1 << 30, /* so that nothing of this machine's is read */
    PIDS = 3,
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED(trace_free) struct trace trace;
    trace_init(&trace);
    for (size_t event = 0; event < HEAP_EVENTS; event++)
        trace_add_event(&trace, heap_events[event].name, heap_events[event].unit, 1);
    struct binaries *binaries = binaries_create(&(struct search_paths){0});
    struct tracker tracker;
    struct unwinder unwinder;
    struct heap_processes processes;
    tracker_init(&tracker, &trace, binaries, architecture_of_host());
    unwinder_init(&unwinder, &tracker);
    heap_processes_init(&processes, &(struct sampling){&(struct record_options){0}, &trace, &unwinder});
    for (struct reader input = reader_over(bytes, size, false); reader_left(&input);) {
        struct heap_record record = {reader_u8(&input) % 8};
        record.pid = record.tid = NO_SUCH_PID + reader_u8(&input) % PIDS;
        record.time = reader_varint(&input);
        record.value = reader_varint(&input);
        struct reader body = reader_part(&input, reader_u8(&input) * UINT64_C(4), 1);
        record.size = (uint32_t)(sizeof record + body.size);
        if (record.kind == HEAP_PADDING)
            heap_processes_tell(&processes, &(index_array){0}, record.time);
        else if (!input.failed)
            heap_processes_take(&processes, &record, body.bytes);
    }
    heap_processes_free(&processes);
    unwinder_free(&unwinder);
    tracker_free(&tracker);
    binaries_free(binaries);
    SAMPLES_EACH (sample, trace.samples)
        if (sample->stack >= trace.stacks.count || sample->track >= trace.tracks.count)
            abort();
    return 0;
}
