/* Reads perf.data in its three forms: a file, a pipe, and a directory. */
#include "core/base/text.h"
#include "core/limits.h"
#include "core/profile.h"
#include "record/formats/format.h"
#include "record/formats/perf_data/recording.h"
#include "sym/locate/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    MAGIC_BYTES = 8,
    PIPE_HEADER_BYTES = 16,
    OLDEST_FILE_HEADER_BYTES = 72,
    FILE_HEADER_BYTES = 104,
    SECTION_BYTES = 16,
    FEATURE_WORDS = 4,
    MOST_ID_BYTES = 1 << 26, /* of all events together */
    COPY_BYTES = 1 << 18,
};

struct section {
    uint64_t offset, size;
};

struct file_header {
    uint64_t attribute_size;
    struct section attributes, data;
    uint64_t features[FEATURE_WORDS];
};

static bool recognizes(const uint8_t *head, size_t size) {
    return size >= MAGIC_BYTES &&
           (memcmp(head, "PERFILE2", MAGIC_BYTES) == 0 || memcmp(head, "2ELIFREP", MAGIC_BYTES) == 0 ||
            memcmp(head, "PERFFILE", MAGIC_BYTES) == 0);
}

static struct section read_section(struct reader *reader) {
    struct section section = {.offset = reader_u64(reader)};
    section.size = reader_u64(reader);
    return section;
}

/* A reader that has failed if the section is not in the file. It is good until the input is next used. */
static struct reader section_contents(struct input *input, struct section section, bool swap) {
    bool fits = section.size <= LESSER(input->size, LIMIT_RECORD_BYTES) && input_seek(input, section.offset);
    const uint8_t *bytes = fits ? input_take(input, section.size) : NULL;
    return (struct reader){bytes, bytes ? section.size : 0, 0, swap, !bytes};
}

static struct file_header parse_header(struct reader reader) {
    struct file_header header = {.attribute_size = reader_u64(&reader)};
    header.attributes = read_section(&reader);
    header.data = read_section(&reader);
    read_section(&reader);
    for (size_t at = 0; at < FEATURE_WORDS; at++)
        header.features[at] = reader_u64(&reader);
    /* The bits are in the writer's longs, so a 32-bit big-endian one has each word's halves the other way round. Every
     * perf names the host. */
    if (reader.swap != HOST_IS_BIG_ENDIAN && !(header.features[0] >> FEATURE_HOST & 1) &&
        (header.features[0] >> (32 + FEATURE_HOST) & 1))
        for (size_t at = 0; at < FEATURE_WORDS; at++)
            header.features[at] = header.features[at] << 32 | header.features[at] >> 32;
    return header;
}

static bool read_events(struct recording *recording, struct input *input, const struct file_header *header) {
    bool swap = recording->decoder.swap;
    struct reader stored = section_contents(input, header->attributes, swap);
    if (!stored.size || header->attribute_size <= SECTION_BYTES)
        return false;
    OWNED uint8_t *copy = memory_copy(stored.bytes, stored.size);
    uint64_t id_bytes = 0;
    for (struct reader entries = reader_over(copy, stored.size, swap); reader_left(&entries);) {
        struct reader attributes = reader_part(&entries, header->attribute_size - SECTION_BYTES, 1);
        struct reader ids = section_contents(input, read_section(&entries), swap);
        id_bytes += ids.size;
        if (entries.failed || ids.failed || id_bytes > LESSER(input->size, MOST_ID_BYTES) ||
            !recording_add_event(recording, attributes, &ids))
            return false;
    }
    return true;
}

/* A table after the records has a section for each feature whose bit is set. */
static void read_features(struct recording *recording, struct input *input, const struct file_header *header) {
    bool swap = recording->decoder.swap;
    struct section entry = {header->data.offset + header->data.size, SECTION_BYTES};
    bool reported = entry.offset > input->size; /* the records' early end will be */
    for (uint64_t feature = 0; feature < 64 * FEATURE_WORDS; feature++) {
        if (!(header->features[feature / 64] >> feature % 64 & 1))
            continue;
        if (feature_is_wanted(feature)) {
            struct reader place = section_contents(input, entry, swap);
            struct reader body = section_contents(input, read_section(&place), swap);
            if ((place.failed || !recording_read_feature(recording, feature, body)) && !reported && !input->failure) {
                trace_notice(recording->trace,
                             "%s is damaged at offset %" PRIu64
                             ", after its samples. Names of events and binaries may be missing.",
                             recording->name, entry.offset);
                reported = true;
            }
        }
        entry.offset += SECTION_BYTES;
    }
}

/* The directory form's files: "data", and beside it "data.0" and so on, which hold nothing but records. */
struct parts {
    ARRAY(struct record_stream) streams;
    text_array paths;
};

static void parts_free(struct parts *parts) {
    for (size_t at = 0; at < parts->streams.count; at++) {
        record_stream_free(&parts->streams.items[at]);
        if (at) {
            input_close(parts->streams.items[at].input);
            free(parts->streams.items[at].input);
        }
    }
    ARRAY_FREE(parts->streams);
    text_array_free(&parts->paths);
}

static bool open_parts(struct parts *parts, const struct record_stream *first, struct error *error) {
    for (;;) {
        ARRAY_PUSH(parts->paths, text_format("%s.%zu", first->input->path, parts->paths.count));
        struct stat status;
        if (stat(ARRAY_LAST(parts->paths), &status) != 0 || !S_ISREG(status.st_mode))
            return true;
        struct input *input = memory_allocate(1, sizeof *input);
        ARRAY_PUSH(parts->streams, {input, UINT64_MAX, first->swap});
        if (!input_open(input, ARRAY_LAST(parts->paths), first->input->progress, error))
            return false;
    }
}

static bool read_records(struct recording *recording, struct input *input, uint64_t end, struct error *error) {
    struct record_stream first = {input, end, recording->decoder.swap};
    SCOPED(parts_free) struct parts parts = {0};
    ARRAY_PUSH(parts.streams, first);
    if (recording->is_directory && !open_parts(&parts, &first, error))
        return false;
    recording_read_records(recording, parts.streams.items, parts.streams.count);
    ARRAY_EACH (stream, parts.streams)
        input->failure = input->failure ? input->failure : stream->input->failure;
    recording_summarize(recording);
    if (recording->is_directory && parts.streams.count == 1 && end != UINT64_MAX)
        return FAIL(error,
                    "%s is one part of a recording by perf record --threads. Name the folder that holds them all",
                    recording->name);
    if (!recording->decoder.sources.count && parts.streams.items[0].damage)
        return FAIL(error, "%s is damaged at offset %" PRIu64 ", before any event: %s", recording->name,
                    parts.streams.items[0].offset, parts.streams.items[0].damage);
    return true;
}

static bool read_file(struct recording *recording, struct input *input, uint64_t header_size, struct error *error) {
    struct section rest = {PIPE_HEADER_BYTES, LESSER(header_size, FILE_HEADER_BYTES) - PIPE_HEADER_BYTES};
    struct reader stored = section_contents(input, rest, recording->decoder.swap);
    if (stored.failed)
        return FAIL(error, "%s ends within its header", recording->name);
    struct file_header header = parse_header(stored);
    if (!read_events(recording, input, &header))
        return FAIL(error, "%s is damaged: its events, at offset %" PRIu64 ", cannot be read", recording->name,
                    header.attributes.offset);
    uint64_t end = header.data.offset + LESSER(header.data.size, UINT64_MAX - 1 - header.data.offset);
    if (header.data.size) {
        read_features(recording, input, &header);
    } else {
        end = UINT64_MAX;
        recording->is_directory = text_ends_with(input->path, "/data");
        trace_notice(recording->trace,
                     "perf did not finish %s. Its samples are shown, but it lacks the build-ids that perf adds last.",
                     recording->name);
    }
    if (!input_seek(input, header.data.offset))
        return FAIL(error, "%s is damaged: its records, at offset %" PRIu64 ", lie beyond its end", recording->name,
                    header.data.offset);
    return read_records(recording, input, end, error);
}

/* The file form has at its end what its samples need first, so one that comes through a pipe is put aside whole, in a
 * file that has no name. */
static bool read_piped_file(struct recording *recording, struct input *pipe, uint64_t header_size,
                            struct error *error) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    SCOPED(input_close)
    struct input copy = {.name = pipe->name, .path = "-", .seekable = true, .progress = pipe->progress};
    copy.descriptor = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    const uint8_t *bytes;
    for (size_t size; (size = input_peek(pipe, COPY_BYTES, &bytes)); copy.size += size)
        if (copy.descriptor < 0 || !file_write_all(copy.descriptor, input_take(pipe, size), size))
            return FAIL(error, "cannot keep a copy of %s in %s: %s. Name the file itself, or set TMPDIR", pipe->name,
                        folder, strerror(errno));
    lseek(copy.descriptor, 0, SEEK_SET);
    bool succeeded = !pipe->failure && read_file(recording, &copy, header_size, error);
    pipe->failure = pipe->failure ? pipe->failure : copy.failure;
    return succeeded;
}

static bool read_any_form(struct recording *recording, struct input *input, struct error *error) {
    const uint8_t *head;
    if (input_peek(input, PIPE_HEADER_BYTES, &head) < PIPE_HEADER_BYTES)
        return FAIL(error, "%s ends within its header", input->name);
    if (memcmp(head, "PERFFILE", MAGIC_BYTES) == 0)
        recording->decoder.swap = (head[MAGIC_BYTES] == 0) != HOST_IS_BIG_ENDIAN; /* told by the header's size */
    else
        recording->decoder.swap = (head[0] == '2') != HOST_IS_BIG_ENDIAN;
    struct reader reader = reader_over(head + MAGIC_BYTES, 8, recording->decoder.swap);
    uint64_t size = reader_u64(&reader);
    if (size == PIPE_HEADER_BYTES)
        return input_skip(input, size) && read_records(recording, input, UINT64_MAX, error);
    if (size < OLDEST_FILE_HEADER_BYTES)
        return FAIL(error, "%s is damaged: its header has an impossible size", input->name);
    return (input->seekable ? read_file : read_piped_file)(recording, input, size, error);
}

static void recording_free(struct recording *recording) {
    map_free(&recording->is_same_of_file);
    ARRAY_FREE(recording->kernel_modules);
    ARRAY_FREE(recording->build_ids);
    pool_free(&recording->build_paths);
    text_array_free(&recording->event_names);
    perf_decoder_free(&recording->decoder);
    unwinder_free(&recording->unwinder);
    tracker_free(&recording->tracker);
}

static bool read_perf_data(struct reading *reading, struct error *error) {
    struct input *input = reading->input;
    SCOPED(recording_free) struct recording recording = {input->name, &reading->profile->trace};
    tracker_init(&recording.tracker, recording.trace, reading->binaries, ARCHITECTURE_UNKNOWN);
    if (input->seekable) /* a pipe may be shown as it arrives */
        recording.tracker.interner = stack_interner_create();
    else if (reading->follower)
        *reading->follower = &recording.tracker;
    unwinder_init(&recording.unwinder, &recording.tracker);
    perf_decoder_init(&recording.decoder, &recording.unwinder);
    recording.decoder.stitches_branches = reading->options->stitch_lbr;
    struct stat status;
    if (input->seekable && fstat(input->descriptor, &status) == 0)
        recording.written = status.st_mtim;
    bool succeeded = read_any_form(&recording, input, error);
    if (reading->follower)
        *reading->follower = NULL;
    return succeeded;
}

const struct format perf_data_format = {"perf.data", recognizes, read_perf_data, .is_binary = true,
                                        .is_recording = true};
