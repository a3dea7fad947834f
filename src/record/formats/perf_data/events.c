/* A recording's events: their attributes, ids and names. */
#include "record/formats/perf_data/recording.h"

#include "core/base/text.h"
#include "record/decode/event.h"

#include <inttypes.h>

enum {
    FLAGS_OFFSET = offsetof(struct perf_event_attr, read_format) + 8,
    MOST_EVENTS = 1 << 16,
    KNOWN_SAMPLE_FIELDS = 25,
};

/* Compilers for the two byte orders fill each byte of a bit field from opposite ends. */
static void read_flags(struct reader *reader, struct perf_event_attr *attributes) {
    for (size_t at = 0; at < 8; at++) {
        uint8_t byte = reader_u8(reader);
        uint8_t mirrored = 0;
        for (int bit = 0; bit < 8; bit++)
            mirrored |= (uint8_t)((byte >> bit & 1) << (7 - bit));
        ((uint8_t *)attributes)[FLAGS_OFFSET + at] = reader->swap ? mirrored : byte;
    }
}

/* Only the fields that a reader needs. Those that an old perf did not have read as 0. */
static struct perf_event_attr parse_attributes(struct reader reader) {
    struct perf_event_attr attributes = {.type = reader_u32(&reader)};
    attributes.size = reader_u32(&reader);
    attributes.config = reader_u64(&reader);
    attributes.sample_period = reader_u64(&reader);
    attributes.sample_type = reader_u64(&reader);
    attributes.read_format = reader_u64(&reader);
    read_flags(&reader, &attributes);
    reader_take(&reader, 3, 8); /* the wakeup, the breakpoint's type, and two more words of configuration */
    attributes.branch_sample_type = reader_u64(&reader);
    attributes.sample_regs_user = reader_u64(&reader);
    attributes.sample_stack_user = reader_u32(&reader);
    reader_take(&reader, 4, 4); /* the clock, the interrupt's registers and the hardware trace's watermark */
    attributes.sample_max_stack = reader_u16(&reader);
    return attributes;
}

bool recording_add_event(struct recording *recording, struct reader attributes, const struct reader *ids) {
    uint32_t size = parse_attributes(attributes).size;
    struct reader fields = reader_part(&attributes, size ? size : PERF_ATTR_SIZE_VER0, 1);
    if (fields.size < PERF_ATTR_SIZE_VER0 || recording->decoder.sources.count >= MOST_EVENTS)
        return false;
    struct perf_event_attr parsed = parse_attributes(fields);
    uint32_t source = perf_decoder_add_source(&recording->decoder, &parsed);
    ARRAY_PUSH(recording->event_names, NULL);
    for (struct reader left = ids ? *ids : attributes; reader_left(&left) >= 8;)
        perf_decoder_add_id(&recording->decoder, reader_u64(&left), source);
    return true;
}

void recording_name_event(struct recording *recording, uint32_t source, const char *name) {
    if (source >= recording->event_names.count || !*name)
        return;
    free(recording->event_names.items[source]);
    recording->event_names.items[source] = text_copy(name);
}

static const char *call_graph_of(const struct perf_event_attr *attributes) {
    if (perf_has_call_stack_branches(attributes))
        return "lbr";
    if (perf_has_stack_copies(attributes))
        return "dwarf";
    return attributes->sample_type & PERF_SAMPLE_CALLCHAIN ? "fp" : "none";
}

/* Old pipes and unfinished files do not name the architecture, but perf asks each for its own set of registers. */
static enum architecture architecture_of_registers(uint64_t mask) {
    if ((mask & ~UINT64_C(0xe00)) == arch_x86_64.perf_registers)
        return ARCHITECTURE_X86_64;
    return (mask & ~(UINT64_C(1) << 46)) == arch_aarch64.perf_registers ? ARCHITECTURE_AARCH64 : ARCHITECTURE_UNKNOWN;
}

static void describe_sampling(struct recording *recording, const struct perf_event_attr *attributes) {
    struct trace *trace = recording->trace;
    const char *call_graph = trace_metadata(trace, METADATA_CALL_GRAPH);
    if (!call_graph || (text_equal(call_graph, "none") && !text_equal(call_graph_of(attributes), "none")))
        trace_set_metadata(trace, METADATA_CALL_GRAPH, "%s", call_graph_of(attributes));
    if (!trace_metadata(trace, METADATA_RATE) && attributes->sample_period)
        trace_set_metadata(trace, METADATA_RATE, attributes->freq ? "%" PRIu64 " Hz" : "every %" PRIu64,
                           (uint64_t)attributes->sample_period);
    if (!recording->tracker.architecture)
        recording->tracker.architecture = architecture_of_registers(attributes->sample_regs_user);
    if (attributes->sample_type >> KNOWN_SAMPLE_FIELDS)
        trace_notice(trace,
                     "The samples in %s have fields that this version of tuiprof does not know, and may be misread.",
                     recording->name);
}

void recording_publish_events(struct recording *recording) {
    for (; recording->published_sources < recording->decoder.sources.count; recording->published_sources++) {
        const struct perf_event_attr *attributes =
            &recording->decoder.sources.items[recording->published_sources].attributes;
        if (attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY)
            continue;
        const char *given = recording->event_names.items[recording->published_sources];
        OWNED char *name = given ? text_copy(given) : event_name_of(attributes);
        perf_decoder_add_event(&recording->decoder, (uint32_t)recording->published_sources,
                               event_describe(attributes, name));
        describe_sampling(recording, attributes);
    }
}
