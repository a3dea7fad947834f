/* Applies a recording's records in time order. */
#include "record/formats/perf_data/recording.h"

#include <inttypes.h>

enum {
    /* Beyond this the earliest records are applied, though still earlier ones may be yet to come. Where perf marks
     * rounds they say what is safe, and the bound is only a last resort. */
    MOST_QUEUED_BYTES = 64 << 20,
    MOST_QUEUED_BYTES_WITH_ROUNDS = 512 << 20,
    RECORDS_IN_A_TURN = 256,
    LARGEST_COPY_BYTES = 65528,
};

static void count_malformed(struct recording *recording, uint64_t offset) {
    if (!recording->malformed++ || offset < recording->first_malformed_offset)
        recording->first_malformed_offset = offset;
}

static bool apply(struct recording *recording, const struct perf_record *record) {
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return recording_add_mapping(recording, record);
    case PERF_RECORD_KSYMBOL:
        return recording_add_kernel_symbol(recording, record->body);
    case PERF_RECORD_SAMPLE:
        if (recording->published_sources < recording->decoder.sources.count)
            recording_publish_events(recording);
        if (!recording->kernel_is_mapped)
            recording_map_kernel(recording);
        break;
    default:
        break;
    }
    return perf_decoder_apply(&recording->decoder, record);
}

/* Applies the queued records up to a time, while they take more than `bytes`. */
static void release(struct recording *recording, uint64_t time, size_t bytes) {
    const struct queued_record *queued;
    while (recording->queue.bytes > bytes && (queued = record_queue_take(&recording->queue, time))) {
        struct perf_record record = {queued->type, queued->misc,
                                     reader_over(queued->body, queued->size, recording->decoder.swap)};
        recording->applied_time = GREATER(recording->applied_time, queued->time);
        if (!apply(recording, &record))
            count_malformed(recording, queued->offset);
    }
}

static void write_word(uint8_t *to, uint64_t word, bool swap) {
    word = swap ? __builtin_bswap64(word) : word;
    memcpy(to, &word, sizeof word);
}

/* Most of a stack copy is padding. The copy that is queued ends a word after the real bytes, so that it is still seen
 * not to be full, and lacks the fields that follow, which nothing reads. */
static struct queued_record *queue_body(struct record_queue *queue, const struct perf_event_attr *attributes,
                                        const struct perf_record *record, uint64_t time) {
    const struct reader *body = &record->body;
    struct perf_sample sample;
    if (record->type != PERF_RECORD_SAMPLE || !(attributes->sample_type & PERF_SAMPLE_STACK_USER) ||
        !perf_sample_parse(attributes, body, &sample) || !sample.stack.size || sample.stack_is_full) {
        struct queued_record *queued = record_queue_add(queue, time, body->size);
        memcpy(queued->body, body->bytes, body->size);
        return queued;
    }
    size_t start = (size_t)(sample.stack.bytes - body->bytes);
    size_t room = sample.stack.size + 8;
    struct queued_record *queued = record_queue_add(queue, time, start + room + 8);
    memcpy(queued->body, body->bytes, start + sample.stack.size);
    write_word(queued->body + start - 8, room, body->swap);
    write_word(queued->body + start + room, sample.stack.size, body->swap);
    return queued;
}

/* Returns the record's time, or 0. */
static uint64_t take_in(struct recording *recording, const struct perf_record *record, uint64_t offset) {
    if (record->type == RECORD_FINISHED_ROUND) {
        /* A CPU's buffer may have been read just before a record of the last round's time was written to it. */
        release(recording, recording->round_time, 0);
        recording->round_time = recording->latest_time;
        recording->has_rounds = true;
        return 0;
    }
    if (record->type >= RECORD_FIRST_OF_PERF) {
        if (!recording_read_description(recording, *record))
            count_malformed(recording, offset);
        return 0;
    }
    if (!perf_decoder_wants(record->type) && record->type != PERF_RECORD_KSYMBOL)
        return 0;
    const struct perf_source *source = perf_decoder_source(&recording->decoder, record);
    uint64_t time = source ? perf_record_time(&source->attributes, record->type, &record->body) : 0;
    if (!time || time == UINT64_MAX) {
        if (!apply(recording, record))
            count_malformed(recording, offset);
        return 0;
    }
    struct queued_record *queued = queue_body(&recording->queue, &source->attributes, record, time);
    queued->offset = offset;
    queued->type = (uint16_t)record->type;
    queued->misc = record->misc;
    recording->latest_time = GREATER(recording->latest_time, time);
    recording->late +=
        time < recording->applied_time && (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2);
    size_t most = recording->has_rounds ? MOST_QUEUED_BYTES_WITH_ROUNDS : MOST_QUEUED_BYTES;
    if (recording->queue.bytes > most)
        release(recording, UINT64_MAX, most - most / 16);
    return time;
}

/* Reads a few records, and returns the time that the stream has come to; UINT64_MAX at its end. */
static uint64_t take_turn(struct recording *recording, struct record_stream *stream, uint64_t time) {
    for (int count = 0; count < RECORDS_IN_A_TURN; count++) {
        struct perf_record record;
        if (!record_stream_next(stream, &record))
            return UINT64_MAX;
        uint64_t own_time = take_in(recording, &record, stream->offset);
        time = GREATER(time, own_time);
    }
    return time;
}

static void report_stream(struct trace *trace, const struct record_stream *stream) {
    if (stream->damage && !stream->input->failure)
        trace_notice(trace, "%s is damaged at offset %" PRIu64 ": %s. What comes before that is shown.",
                     stream->input->name, stream->offset, stream->damage);
    if (stream->had_hardware_trace)
        trace_notice(trace, "The hardware trace in %s is not shown. To make samples of it, run: perf inject --itrace",
                     stream->input->name);
}

static void report_records(const struct recording *recording) {
    if (recording->malformed)
        trace_notice(recording->trace,
                     "%s is damaged: %" PRIu64 " malformed %s passed over, from offset %" PRIu64 " on.",
                     recording->name, recording->malformed, recording->malformed == 1 ? "record was" : "records were",
                     recording->first_malformed_offset);
    if (recording->late)
        trace_notice(recording->trace,
                     "%" PRIu64 " of the mappings in %s came too far out of order, so samples just after them may be "
                     "charged to the wrong code.",
                     recording->late, recording->name);
    if (recording->decoder.could_not_stitch)
        trace_notice(recording->trace,
                     "--stitch-lbr needs the branch stack's size and hardware index, which %s lacks. "
                     "Linux and perf record them from 5.8 on.",
                     recording->name);
    uint32_t copy_bytes = 0;
    ARRAY_EACH (source, recording->decoder.sources)
        copy_bytes = GREATER(copy_bytes, source->attributes.sample_stack_user);
    if (recording->decoder.out_of_copy)
        trace_notice(recording->trace, "%" PRIu64 " of the stacks went deeper than the %u bytes that perf copied.%s",
                     recording->decoder.out_of_copy, copy_bytes,
                     copy_bytes < LARGEST_COPY_BYTES ? " Record with: perf record --call-graph dwarf,65528" : "");
}

void recording_read_records(struct recording *recording, struct record_stream *streams, size_t count) {
    OWNED uint64_t *times = memory_zeroed(count, sizeof *times);
    for (;;) {
        size_t behind = 0;
        for (size_t at = 1; at < count; at++)
            behind = times[at] < times[behind] ? at : behind;
        if (times[behind] == UINT64_MAX)
            break;
        times[behind] = take_turn(recording, &streams[behind], times[behind]);
        if (streams[behind].input->failure)
            break;
    }
    release(recording, UINT64_MAX, 0);
    perf_decoder_finish(&recording->decoder);
    for (size_t at = 0; at < count; at++)
        report_stream(recording->trace, &streams[at]);
    report_records(recording);
}
