/* Applies a recording's records in time order. */
#include "record/formats/perf_data/recording.h"

#include "record/formats/perf_data/sorter.h"

#include <inttypes.h>

enum {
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

static void apply_queued(void *context, const struct queued_record *queued) {
    struct recording *recording = context;
    struct perf_record record = {queued->type, queued->misc,
                                 reader_over(queued->body, queued->size, recording->decoder.swap)};
    if (!(record.type < RECORD_FIRST_OF_PERF ? apply(recording, &record)
                                             : recording_read_description(recording, record)))
        count_malformed(recording, queued->offset);
}

static void report_stream(struct trace *trace, const struct record_stream *stream) {
    if (stream->damage && !stream->input->failure)
        trace_notice(trace, "%s is damaged at offset %" PRIu64 ": %s. What comes before that is shown.",
                     stream->input->name, stream->offset, stream->damage);
    if (stream->had_hardware_trace)
        trace_notice(trace, "The hardware trace in %s is not shown. To make samples of it, run: perf inject --itrace",
                     stream->input->name);
}

static void report_records(const struct recording *recording, uint64_t late) {
    if (recording->malformed)
        trace_notice(recording->trace,
                     "%s is damaged: %" PRIu64 " malformed %s passed over, from offset %" PRIu64 " on.",
                     recording->name, recording->malformed, recording->malformed == 1 ? "record was" : "records were",
                     recording->first_malformed_offset);
    if (late)
        trace_notice(recording->trace,
                     "%" PRIu64 " of the mappings in %s came too far out of order, so samples just after them may be "
                     "charged to the wrong code.",
                     late, recording->name);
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
    uint64_t late = records_sort(streams, count, &recording->decoder, (struct record_sink){apply_queued, recording});
    perf_decoder_finish(&recording->decoder);
    for (size_t at = 0; at < count; at++)
        report_stream(recording->trace, &streams[at]);
    report_records(recording, late);
}
