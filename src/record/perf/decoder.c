#include "record/perf/decoder.h"

#include <sys/sysmacros.h>

enum {
    MISC_MMAP_BUILD_ID = 1 << 14,
};

void perf_decoder_init(struct perf_decoder *decoder, struct unwinder *unwinder) {
    *decoder = (struct perf_decoder){.tracker = unwinder->tracker, .unwinder = unwinder};
}

void perf_decoder_free(struct perf_decoder *decoder) {
    ARRAY_FREE(decoder->sources);
    ARRAY_FREE(decoder->addresses);
    map_free(&decoder->source_of_id);
}

uint32_t perf_decoder_add_source(struct perf_decoder *decoder, const struct perf_event_attr *attributes,
                                 uint32_t event) {
    return ARRAY_PUSH(decoder->sources, {*attributes, event});
}

void perf_decoder_add_id(struct perf_decoder *decoder, uint64_t id, uint32_t source) {
    map_put(&decoder->source_of_id, id, source);
}

struct perf_record perf_record_at(const void *bytes, size_t size, bool swap) {
    struct reader reader = reader_over(bytes, size, swap);
    struct perf_record record = {.type = reader_u32(&reader)};
    record.misc = reader_u16(&reader);
    reader_u16(&reader);
    record.body = reader_part(&reader, reader_left(&reader), 1);
    return record;
}

const struct perf_source *perf_decoder_source(const struct perf_decoder *decoder, const struct perf_record *record) {
    const struct perf_source *first = decoder->sources.items;
    if (decoder->sources.count <= 1)
        return first;
    uint64_t id = perf_record_id(&first->attributes, record->type, record->body);
    uint32_t source = id ? map_get(&decoder->source_of_id, id) : 0;
    return source == NONE ? NULL : &first[source];
}

static bool apply_sample(struct perf_decoder *decoder, const struct perf_record *record) {
    const struct perf_source *source = perf_decoder_source(decoder, record);
    struct perf_sample sample;
    if (!source || !perf_sample_parse(&source->attributes, record->body, &sample))
        return false;
    if (source->event == NONE)
        return true;
    sample.misc = record->misc;
    struct task *task = tracker_task(decoder->tracker, sample.pid, sample.tid);
    perf_decoder_stack(decoder, source, &sample, task->process);
    tracker_add_sample(decoder->tracker, task,
                       (struct tracked_sample){source->event, false, sample.time, sample.period}, &decoder->addresses);
    return true;
}

bool perf_mapping_parse(const struct perf_record *record, struct perf_mapping *mapping) {
    struct reader body = record->body;
    struct mapping_report *report = &mapping->report;
    *mapping = (struct perf_mapping){(int32_t)reader_u32(&body), !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
    reader_u32(&body);
    report->start = reader_u64(&body);
    report->size = reader_u64(&body);
    report->offset = reader_u64(&body);
    if (record->type == PERF_RECORD_MMAP2) {
        struct reader file = reader_part(&body, 24, 1);
        if (record->misc & MISC_MMAP_BUILD_ID) {
            uint8_t size = reader_u8(&file);
            reader_take(&file, 3, 1);
            reader_copy(&file, report->build_id.bytes, report->build_id.size = LESSER(size, 20));
        } else {
            uint32_t major_number = reader_u32(&file);
            report->device = makedev(major_number, reader_u32(&file));
            report->inode = reader_u64(&file);
            mapping->generation = reader_u64(&file);
        }
        reader_u64(&body); /* protection and flags */
    }
    report->path = reader_string(&body);
    return !body.failed;
}

static bool apply_mapping(struct perf_decoder *decoder, const struct perf_record *record) {
    struct perf_mapping mapping;
    if (!perf_mapping_parse(record, &mapping))
        return false;
    if (mapping.executable)
        tracker_map(decoder->tracker, mapping.pid, mapping.report);
    return true;
}

static bool apply_name(struct perf_decoder *decoder, const struct perf_record *record) {
    struct reader body = record->body;
    int32_t pid = (int32_t)reader_u32(&body);
    int32_t tid = (int32_t)reader_u32(&body);
    const char *name = reader_string(&body);
    if (body.failed)
        return false;
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
        tracker_exec(decoder->tracker, pid, tid);
    tracker_rename(decoder->tracker, pid, tid, name);
    return true;
}

static bool apply_task(struct perf_decoder *decoder, const struct perf_record *record) {
    struct reader body = record->body;
    int32_t pid = (int32_t)reader_u32(&body);
    int32_t parent_pid = (int32_t)reader_u32(&body);
    int32_t tid = (int32_t)reader_u32(&body);
    int32_t parent_tid = (int32_t)reader_u32(&body);
    if (body.failed)
        return false;
    if (record->type == PERF_RECORD_EXIT)
        tracker_exit(decoder->tracker, tid);
    else /* perf makes up a fork, marked like this, for each process that was there when it began */
        tracker_fork(decoder->tracker, parent_pid, parent_tid, pid, tid, !(record->misc & PERF_RECORD_MISC_FORK_EXEC));
    return true;
}

bool perf_decoder_apply(struct perf_decoder *decoder, const struct perf_record *record) {
    struct trace *trace = decoder->tracker->trace;
    struct reader body = record->body;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return apply_sample(decoder, record);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return apply_mapping(decoder, record);
    case PERF_RECORD_COMM:
        return apply_name(decoder, record);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return apply_task(decoder, record);
    case PERF_RECORD_LOST:
        reader_u64(&body);
        trace->lost += reader_u64(&body);
        return !body.failed;
    case PERF_RECORD_LOST_SAMPLES:
        trace->lost += reader_u64(&body);
        return !body.failed;
    case PERF_RECORD_THROTTLE:
        trace->throttled++;
        return true;
    default:
        return true;
    }
}

bool perf_decoder_wants(uint32_t type) {
    return type <= PERF_RECORD_LOST_SAMPLES;
}

void perf_decoder_finish(struct perf_decoder *decoder) {
    (void)decoder;
}
