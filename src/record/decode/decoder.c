#include "record/decode/decoder.h"

#include "record/decode/chains.h"
#include "record/decode/threads.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

/* Newer than some systems' headers. */
enum {
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_LOST_TO_FILTER = 1 << 15,
    RECORD_DEFERRED_CALLCHAIN = 22,
};

/* perf gives times from here on to the off-CPU totals that it adds at the end. */
#define TIME_OF_TOTALS (UINT64_MAX << 32)

void perf_decoder_init(struct perf_decoder *decoder, struct unwinder *unwinder) {
    *decoder = (struct perf_decoder){
        .tracker = unwinder->tracker, .unwinder = unwinder, .beyond_copy = "are deeper than the stack copy"};
}

void perf_decoder_free(struct perf_decoder *decoder) {
    ARRAY_FREE(decoder->sources);
    ARRAY_FREE(decoder->addresses);
    truncations_free(&decoder->truncations);
    map_free(&decoder->source_of_id);
    counters_free(&decoder->counters);
    ARRAY_EACH (thread, decoder->threads)
        perf_thread_free(thread);
    ARRAY_FREE(decoder->threads);
    map_free(&decoder->thread_of_tid);
}

uint32_t perf_decoder_add_source(struct perf_decoder *decoder, const struct perf_event_attr *attributes) {
    return ARRAY_PUSH(decoder->sources, {*attributes, NONE, event_describe(attributes, NULL).value});
}

void perf_decoder_add_event(struct perf_decoder *decoder, uint32_t source, struct event_descriptor descriptor) {
    decoder->sources.items[source].event =
        trace_add_event(decoder->tracker->trace, descriptor.name, descriptor.unit, 1);
    decoder->sources.items[source].value = descriptor.value;
}

void perf_decoder_add_id(struct perf_decoder *decoder, uint64_t id, uint32_t source) {
    map_put(&decoder->source_of_id, id, source);
}

/* A group's members share one stack, which is made for the first of them. */
static void charge(struct perf_decoder *decoder, const struct perf_source *source, const struct perf_sample *sample,
                   const struct tracked_sample *cost, bool *has_stack) {
    if (cost->event == NONE || perf_thread_defer(decoder, source, sample, cost))
        return;
    struct task *task = tracker_task(decoder->tracker, sample->pid, sample->tid);
    if (!*has_stack)
        perf_decoder_stack(decoder, source, sample, task->process);
    *has_stack = true;
    if (decoder->divert && decoder->divert(decoder->context, sample, *cost))
        return;
    truncations_add(&decoder->truncations, decoder->tracker->trace, decoder->truncation);
    tracker_add_sample(decoder->tracker, task, cost, &decoder->addresses);
}

static bool apply_sample(struct perf_decoder *decoder, const struct perf_record *record) {
    const struct perf_source *source = perf_decoder_source(decoder, record);
    struct perf_sample sample;
    if (!source || !perf_sample_parse(&source->attributes, &record->body, &sample))
        return false;
    sample.misc = record->misc;
    if (source->value == VALUE_OFF_CPU_TIME && sample.raw.size && !perf_sample_unwrap_off_cpu(&sample))
        return false;
    if (sample.time < TIME_OF_TOTALS)
        decoder->latest_time = sample.time;
    struct tracked_sample cost = {source->event, STATE_RUNNING, decoder->latest_time, sample.period};
    bool has_stack = false;
    if (source->value != VALUE_COUNTER_GROWTH) {
        charge(decoder, source, &sample, &cost, &has_stack);
        return true;
    }
    for (struct counter_growth next; counters_next(&decoder->counters, &source->attributes, &sample, &next);) {
        uint32_t member = decoder->sources.count > 1 ? map_get(&decoder->source_of_id, next.id) : 0;
        cost.event = member == NONE || !next.growth ? NONE : decoder->sources.items[member].event;
        cost.weight = next.growth;
        charge(decoder, source, &sample, &cost, &has_stack);
    }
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
        report->is_mutable = reader_u32(&body) & PROT_WRITE;
        report->is_mutable |= reader_u32(&body) & MAP_SHARED;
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
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        perf_thread_end(decoder, tid);
        tracker_exec(decoder->tracker, pid, tid);
    }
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
    perf_thread_end(decoder, tid);
    if (record->type == PERF_RECORD_EXIT)
        tracker_exit(decoder->tracker, tid);
    else /* perf makes up a fork, marked like this, for each process that was there when it began */
        tracker_fork(decoder->tracker, parent_pid, parent_tid, pid, tid, !(record->misc & PERF_RECORD_MISC_FORK_EXEC));
    return true;
}

/* The kernel reports a full buffer's losses with the next record that fits. At the end perf adds, with no time, each
 * event's own count of the same losses, which also has those that no record followed. */
static bool apply_loss(struct perf_decoder *decoder, const struct perf_record *record) {
    struct reader body = record->body;
    if (record->type == PERF_RECORD_LOST)
        reader_u64(&body);
    uint64_t count = reader_u64(&body);
    const struct perf_source *source = perf_decoder_source(decoder, record);
    uint64_t before = GREATER(decoder->lost_in_buffers, decoder->lost_by_events);
    if (record->type == PERF_RECORD_LOST)
        decoder->lost_in_buffers += count;
    else if (record->misc & MISC_LOST_TO_FILTER)
        return !body.failed;
    else if (source && (source->attributes.read_format & COUNTS_WITH_LOST) &&
             !perf_record_time(&source->attributes, record->type, &record->body))
        decoder->lost_by_events += count;
    else
        decoder->tracker->trace->lost += count; /* the CPU dropped them */
    decoder->tracker->trace->lost += GREATER(decoder->lost_in_buffers, decoder->lost_by_events) - before;
    return !body.failed;
}

static bool apply_throttle(struct perf_decoder *decoder, const struct perf_record *record) {
    (void)record;
    decoder->tracker->trace->throttled++;
    return true;
}

static bool (*const appliers[])(struct perf_decoder *decoder, const struct perf_record *record) = {
    [PERF_RECORD_SAMPLE] = apply_sample,     [PERF_RECORD_MMAP] = apply_mapping,
    [PERF_RECORD_MMAP2] = apply_mapping,     [PERF_RECORD_COMM] = apply_name,
    [PERF_RECORD_FORK] = apply_task,         [PERF_RECORD_EXIT] = apply_task,
    [PERF_RECORD_LOST] = apply_loss,         [PERF_RECORD_LOST_SAMPLES] = apply_loss,
    [PERF_RECORD_THROTTLE] = apply_throttle, [RECORD_DEFERRED_CALLCHAIN] = perf_thread_resume,
};

bool perf_decoder_wants(uint32_t type) {
    return type < COUNT_OF(appliers) && appliers[type];
}

bool perf_decoder_apply(struct perf_decoder *decoder, const struct perf_record *record) {
    return !perf_decoder_wants(record->type) || appliers[record->type](decoder, record);
}

void perf_decoder_finish(struct perf_decoder *decoder) {
    while (decoder->threads.count)
        perf_thread_end(decoder, ARRAY_LAST(decoder->threads).tid);
}
