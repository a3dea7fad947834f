/* The stack copies in a perf.data, kept in memory to be unwound again and again. For a file of one event, just made on
 * this machine. It is all in the header, since a benchmark links none of the tests' code. */
#pragma once

#include "core/base/text.h"
#include "record/formats/perf_data/stream.h"

struct replayed_sample {
    struct registers registers;
    struct stack_memory stack;
    int32_t pid;
};

struct replay {
    struct search_paths paths;
    struct binaries *binaries;
    struct trace trace;
    struct tracker tracker;
    struct unwinder unwinder;
    ARRAY(struct replayed_sample) samples;
    text_array copies;
};

static inline void replay_close(struct replay *replay) {
    ARRAY_FREE(replay->samples);
    text_array_free(&replay->copies);
    unwinder_free(&replay->unwinder);
    tracker_free(&replay->tracker);
    trace_free(&replay->trace);
    binaries_free(replay->binaries);
}

static inline void replay_take(struct replay *replay, const struct perf_event_attr *attributes,
                               const struct perf_record *record) {
    const struct arch *arch = arch_of(replay->tracker.architecture);
    struct perf_mapping mapping;
    struct perf_sample sample;
    struct replayed_sample kept = {0};
    if (record->type == PERF_RECORD_MMAP2 && perf_mapping_parse(record, &mapping) && mapping.executable) {
        struct image *vdso = strcmp(mapping.report.path, "[vdso]") == 0 ? image_of_own_vdso() : NULL;
        if (vdso)
            mapping.report.build_id = binaries_adopt(replay->binaries, "[vdso]", vdso, "")->build_id;
        tracker_map(&replay->tracker, mapping.pid, mapping.report);
    } else if (record->type == PERF_RECORD_SAMPLE && perf_sample_parse(attributes, &record->body, &sample) &&
               sample.stack.size &&
               registers_from_perf(arch, attributes->sample_regs_user, sample.registers, &kept.registers)) {
        ARRAY_PUSH(replay->copies, memory_copy(sample.stack.bytes, sample.stack.size));
        kept.stack = (struct stack_memory){(const uint8_t *)ARRAY_LAST(replay->copies),
                                           kept.registers.values[arch->stack_pointer], sample.stack.size};
        kept.pid = sample.pid;
        ARRAY_PUSH(replay->samples, kept);
    }
}

static inline bool replay_open(struct replay *replay, const char *path, struct error *error) {
    enum {
        ATTRIBUTES_AT = 3,
        RECORDS_AT = 5,
        RECORD_BYTES = 6
    };
    *replay = (struct replay){.paths.symfs = "/"};
    replay->binaries = binaries_create(&replay->paths);
    trace_init(&replay->trace);
    tracker_init(&replay->tracker, &replay->trace, replay->binaries, architecture_of_host());
    unwinder_init(&replay->unwinder, &replay->tracker);
    SCOPED(input_close) struct input input;
    if (!input_open(&input, path, (struct progress){0}, error))
        return false;
    uint64_t header[RECORD_BYTES + 1];
    struct perf_event_attr attributes;
    reader_copy(&(struct reader){input_take(&input, sizeof header), sizeof header}, header, sizeof header);
    input_seek(&input, header[ATTRIBUTES_AT]);
    reader_copy(&(struct reader){input_take(&input, sizeof attributes), sizeof attributes}, &attributes,
                sizeof attributes);
    input_seek(&input, header[RECORDS_AT]);
    SCOPED(record_stream_free) struct record_stream stream = {&input, header[RECORDS_AT] + header[RECORD_BYTES]};
    for (struct perf_record record; record_stream_next(&stream, &record);)
        replay_take(replay, &attributes, &record);
    return replay->samples.count || FAIL(error, "%s has no stack copies", path);
}

/* Replaces `addresses` with the sample's stack. */
static inline enum unwind_end replay_unwind(struct replay *replay, const struct replayed_sample *sample,
                                            index_array *addresses) {
    addresses->count = 0;
    struct stack_memory stack = sample->stack;
    return unwinder_walk(&replay->unwinder, tracker_task(&replay->tracker, sample->pid, sample->pid)->process,
                         arch_of(replay->tracker.architecture), &sample->registers, &stack, addresses);
}
