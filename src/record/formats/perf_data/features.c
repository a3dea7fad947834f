/* What perf says about a recording: in a file's feature sections, or in records of its own. */
#include "record/formats/perf_data/recording.h"

#include "core/base/text.h"
#include "core/limits.h"

#include <fnmatch.h>

enum {
    UPDATE_OF_NAME = 2,
    LONGEST_TEXT_BYTES = LIMIT_NAME_BYTES / 4, /* so that an entry made of a few still fits a saved recording */
};

static const char *read_text(struct reader *body) {
    uint32_t size = reader_u32(body);
    if (size > LONGEST_TEXT_BYTES)
        reader_fail(body);
    struct reader text = reader_part(body, size, 1);
    return reader_string(&text);
}

static void read_metadata(struct recording *recording, const char *key, struct reader *body) {
    const char *value = read_text(body);
    if (*value)
        trace_set_metadata(recording->trace, key, "%s", value);
}

static void read_host(struct recording *recording, struct reader *body) {
    read_metadata(recording, "host", body);
}

static void read_kernel_release(struct recording *recording, struct reader *body) {
    read_metadata(recording, "kernel", body);
}

static void read_cpu_model(struct recording *recording, struct reader *body) {
    read_metadata(recording, "processor", body);
}

static void read_perf_version(struct recording *recording, struct reader *body) {
    const char *version = read_text(body);
    trace_set_metadata(recording->trace, "recorder", "perf%s%s", *version ? " " : "", version);
}

static void read_architecture(struct recording *recording, struct reader *body) {
    static const struct {
        const char *pattern;
        enum architecture architecture;
    } machines[] = {
        {"x86_64", ARCHITECTURE_X86_64}, {"i?86", ARCHITECTURE_I386}, {"aarch64*", ARCHITECTURE_AARCH64},
        {"arm64", ARCHITECTURE_AARCH64}, {"arm*", ARCHITECTURE_ARM},  {"ppc64le", ARCHITECTURE_PPC64LE},
        {"ppc64", ARCHITECTURE_PPC64BE},
    };
    read_metadata(recording, "architecture", body);
    const char *machine = trace_metadata(recording->trace, "architecture");
    for (size_t at = 0; machine && at < COUNT_OF(machines) && !recording->tracker.architecture; at++)
        if (fnmatch(machines[at].pattern, machine, 0) == 0)
            recording->tracker.architecture = machines[at].architecture;
}

static void read_command(struct recording *recording, struct reader *body) {
    SCOPED(buffer_free) struct buffer command = {0};
    for (uint32_t left = reader_u32(body); left && !body->failed && command.count < LONGEST_TEXT_BYTES; left--) {
        buffer_add_text(&command, command.count ? " " : "");
        buffer_add_text(&command, read_text(body));
    }
    if (command.count && !body->failed)
        trace_set_metadata(recording->trace, "command", "%s", buffer_text(&command));
}

static void read_event_names(struct recording *recording, struct reader *body) {
    uint32_t count = reader_u32(body);
    uint32_t attribute_size = reader_u32(body);
    for (uint32_t at = 0; at < count && !body->failed; at++) {
        reader_take(body, attribute_size, 1);
        uint32_t id_count = reader_u32(body);
        const char *name = read_text(body);
        struct reader ids = reader_part(body, id_count, 8);
        uint32_t source = id_count ? map_get(&recording->decoder.source_of_id, reader_u64(&ids)) : at;
        if (!body->failed)
            recording_name_event(recording, source == NONE ? at : source, name);
    }
}

static void read_build_ids(struct recording *recording, struct reader *body) {
    while (reader_left(body)) {
        struct reader header = *body;
        reader_take(&header, offsetof(struct perf_event_header, size), 1);
        uint16_t size = reader_u16(&header);
        const uint8_t *bytes = reader_take(body, size, 1);
        if (!bytes || !recording_add_build_id(recording, perf_record_at(bytes, size, body->swap)))
            reader_fail(body);
    }
}

static void read_directory(struct recording *recording, struct reader *body) {
    recording->is_directory = reader_u64(body) != 0;
}

static void read_core_capabilities(struct recording *recording, struct reader *body) {
    for (uint32_t left = reader_u32(body); left && !body->failed; left--) {
        const char *name = read_text(body);
        uint32_t value = (uint32_t)strtoul(read_text(body), NULL, 10);
        uint32_t *depth = &recording->decoder.branch_depth;
        if (text_equal(name, "branches") && value)
            *depth = *depth ? LESSER(*depth, value) : value;
    }
}

static void read_capabilities(struct recording *recording, struct reader *body) {
    for (uint32_t left = reader_u32(body); left && !body->failed; left--) {
        read_core_capabilities(recording, body);
        read_text(body); /* whose they are */
    }
}

static void (*const feature_readers[])(struct recording *recording, struct reader *body) = {
    [FEATURE_BUILD_IDS] = read_build_ids,
    [FEATURE_HOST] = read_host,
    [FEATURE_KERNEL_RELEASE] = read_kernel_release,
    [FEATURE_PERF_VERSION] = read_perf_version,
    [FEATURE_ARCHITECTURE] = read_architecture,
    [FEATURE_CPU_MODEL] = read_cpu_model,
    [FEATURE_COMMAND] = read_command,
    [FEATURE_EVENT_NAMES] = read_event_names,
    [FEATURE_DIRECTORY] = read_directory,
    [FEATURE_CORE_CAPABILITIES] = read_core_capabilities,
    [FEATURE_CAPABILITIES] = read_capabilities,
};

bool feature_is_wanted(uint64_t feature) {
    return feature < COUNT_OF(feature_readers) && feature_readers[feature];
}

bool recording_read_feature(struct recording *recording, uint64_t feature, struct reader body) {
    if (feature_is_wanted(feature) && reader_left(&body))
        feature_readers[feature](recording, &body);
    return !body.failed;
}

/* Old pipes name a tracepoint by its number. */
static void read_event_type(struct recording *recording, struct reader *body) {
    uint64_t config = reader_u64(body);
    size_t length = reader_left(body);
    OWNED char *name = length ? text_copy_bytes((const char *)reader_take(body, length, 1), length) : NULL;
    for (uint32_t source = 0; name && source < recording->decoder.sources.count; source++) {
        const struct perf_event_attr *attributes = &recording->decoder.sources.items[source].attributes;
        if (attributes->type == PERF_TYPE_TRACEPOINT && attributes->config == config)
            recording_name_event(recording, source, name);
    }
}

static void read_event_update(struct recording *recording, struct reader *body) {
    uint64_t kind = reader_u64(body);
    uint32_t source = map_get(&recording->decoder.source_of_id, reader_u64(body));
    if (kind == UPDATE_OF_NAME)
        recording_name_event(recording, source, reader_string(body));
}

bool recording_read_description(struct recording *recording, struct perf_record record) {
    switch (record.type) {
    case RECORD_ATTRIBUTES:
        return recording_add_event(recording, record.body, NULL);
    case RECORD_BUILD_ID:
        return recording_add_build_id(recording, record);
    case RECORD_FEATURE: {
        uint64_t feature = reader_u64(&record.body);
        return recording_read_feature(recording, feature, record.body);
    }
    case RECORD_EVENT_TYPE:
        read_event_type(recording, &record.body);
        break;
    case RECORD_EVENT_UPDATE:
        read_event_update(recording, &record.body);
        break;
    default:
        break;
    }
    return !record.body.failed;
}

/* The first process that was sampled, by the last name that it had. */
static void describe_target(struct trace *trace) {
    SCOPED(map_free) struct map processes = {0};
    const struct thread *first = trace->threads.items;
    ARRAY_EACH (thread, trace->threads) {
        map_put(&processes, (uint32_t)thread->pid, 0);
        if (thread->pid == first->pid && thread->tid == thread->pid)
            first = thread;
    }
    if (!processes.entries.count || first->pid < 0)
        return;
    const char *name = first->name ? first->name : "process";
    if (map_get(&processes, 0) != NONE)
        trace_set_metadata(trace, METADATA_TARGET, "all processes");
    else if (processes.entries.count > 1)
        trace_set_metadata(trace, METADATA_TARGET, "%s %d and %zu more", name, first->pid, processes.entries.count - 1);
    else
        trace_set_metadata(trace, METADATA_TARGET, "%s %d", name, first->pid);
}

void recording_summarize(struct recording *recording) {
    struct trace *trace = recording->trace;
    recording_publish_events(recording);
    describe_target(trace);
    if (!trace_metadata(trace, "architecture") && recording->tracker.architecture)
        trace_set_metadata(trace, "architecture", "%s", architecture_name(recording->tracker.architecture));
}
