#include "record/formats/native/file.h"

#include "core/limits.h"
#include "core/query/analysis.h"
#include "record/formats/format.h"
#include "record/formats/read_ahead.h"
#include "sym/locate/files.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <zstd.h>

#define MAGIC "TUIPROF\n"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    HEADER_BYTES = MAGIC_BYTES + 4,
    CHUNK_HEADER_BYTES = 20,
    CHUNK_SECTIONS = 1,
    CHUNK_END = 2,
    CHUNK_HEARTBEAT = 3,
    /* Machine code repays the higher level. Samples would shrink by only 4% more. */
    LEVEL_WITH_CODE = 6,
    LEVEL_WITHOUT_CODE = 3,
    /* Real recordings shrink about threefold. A file may expand by this much, once it is past one largest chunk. */
    MOST_EXPANSION = 200,
    USUAL_STACK_BYTES = 4,
    MOST_EXPECTED_STACKS = 1 << 21,
    USUAL_CHUNK_BYTES = LIMIT_RECORD_BYTES / 32, /* at most; nothing is read ahead of a larger one */
};

static void add_u32(struct buffer *out, size_t value) {
    buffer_add(out, &(uint32_t){htole32((uint32_t)value)}, 4);
}

static uint64_t checksum(uint32_t kind, uint32_t plain_size, const void *stored, size_t stored_size) {
    return hash_bytes(stored, stored_size, key_pair(kind, plain_size));
}

static void add_chunk(struct buffer *out, uint32_t kind, size_t plain_size, const void *stored, size_t stored_size) {
    add_u32(out, kind);
    add_u32(out, stored_size);
    add_u32(out, plain_size);
    buffer_add(out, &(uint64_t){htole64(checksum(kind, (uint32_t)plain_size, stored, stored_size))}, 8);
    buffer_add(out, stored, stored_size);
}

void native_add_header(struct buffer *out) {
    buffer_add_text(out, MAGIC);
    add_u32(out, NATIVE_VERSION);
}

void native_add_sections(struct buffer *out, const struct buffer *sections) {
    struct reader reader = reader_over(sections->items, sections->count, false);
    while (reader_left(&reader)) {
        size_t start = reader.at;
        int level = LEVEL_WITHOUT_CODE;
        while (reader_left(&reader) && reader.at - start < LIMIT_RECORD_BYTES / 64) {
            if (reader_varint(&reader) == TABLE_CODE)
                level = LEVEL_WITH_CODE;
            reader_take(&reader, reader_varint(&reader), 1);
        }
        size_t size = reader.at - start;
        OWNED void *stored = memory_allocate(ZSTD_compressBound(size), 1);
        size_t stored_size = ZSTD_compress(stored, ZSTD_compressBound(size), sections->items + start, size, level);
        if (ZSTD_isError(stored_size))
            memory_exhausted();
        add_chunk(out, CHUNK_SECTIONS, size, stored, stored_size);
    }
}

void native_add_end(struct buffer *out) {
    add_chunk(out, CHUNK_END, 0, "", 0);
}

void native_add_heartbeat(struct buffer *out) {
    add_chunk(out, CHUNK_HEARTBEAT, 0, "", 0);
}

bool native_write_profile(const struct profile *profile, int descriptor) {
    SCOPED(buffer_free) struct buffer out = {0};
    SCOPED(buffer_free) struct buffer sections = {0};
    struct section_writer writer = section_writer_start();
    native_add_header(&out);
    /* Symbols go before the bulk, so that what is left of a damaged file has its names. */
    static const unsigned passes[] = {(1 << TABLE_STACKS) - 1, TABLES_OF_SYMBOLS, TABLES_ALL};
    for (size_t pass = 0; pass < COUNT_OF(passes);) {
        bool more = section_write(&writer, profile, passes[pass], &sections);
        pass += !more;
        if (more && sections.count < LIMIT_RECORD_BYTES / 256)
            continue;
        native_add_sections(&out, &sections);
        if (pass == COUNT_OF(passes))
            native_add_end(&out);
        if (!file_write_all(descriptor, out.items, out.count))
            return false;
        out.count = sections.count = 0;
    }
    return true;
}

static bool recognizes(const uint8_t *head, size_t size) {
    return size >= MAGIC_BYTES && memcmp(head, MAGIC, MAGIC_BYTES) == 0;
}

enum chunk_outcome {
    CHUNK_READ,
    CHUNK_WAS_LAST,
    CHUNK_MISSING,
    CHUNK_DAMAGED,
    CHUNK_TOO_LARGE,
};

struct chunk {
    uint64_t offset;
    struct buffer plain;
};

/* Chunks are decompressed ahead of the one that is being parsed. */
struct native_reader {
    struct input *input;
    struct read_ahead ahead;
    struct chunk chunks[READ_AHEAD_BATCHES];
    uint64_t expanded;
    enum chunk_outcome outcome;
    uint64_t last_offset;

    struct section_reader sections;
    atomic_uint_least64_t malformed_offset; /* 0 while there is none */
};

static enum chunk_outcome take_chunk(struct native_reader *reader, struct chunk *chunk) {
    chunk->offset = reader->last_offset = reader->input->offset;
    chunk->plain.count = 0;
    struct reader header =
        reader_over(input_take(reader->input, CHUNK_HEADER_BYTES), CHUNK_HEADER_BYTES, HOST_IS_BIG_ENDIAN);
    uint32_t kind = reader_u32(&header);
    uint32_t stored_size = reader_u32(&header);
    uint32_t plain_size = reader_u32(&header);
    uint64_t sum = reader_u64(&header);
    if (stored_size > LIMIT_RECORD_BYTES)
        return CHUNK_DAMAGED;
    const uint8_t *stored = header.failed ? NULL : input_take(reader->input, stored_size);
    if (!stored)
        return CHUNK_MISSING;
    if (checksum(kind, plain_size, stored, stored_size) != sum)
        return CHUNK_DAMAGED;
    if (kind != CHUNK_SECTIONS)
        return kind == CHUNK_END ? CHUNK_WAS_LAST : CHUNK_READ;
    reader->expanded += plain_size;
    if (plain_size > LIMIT_RECORD_BYTES ||
        reader->expanded > LIMIT_RECORD_BYTES / 4 + reader->input->offset * MOST_EXPANSION)
        return CHUNK_TOO_LARGE;
    ARRAY_RESERVE(chunk->plain, plain_size);
    chunk->plain.count = plain_size;
    return ZSTD_decompress(chunk->plain.items, plain_size, stored, stored_size) == plain_size ? CHUNK_READ
                                                                                              : CHUNK_DAMAGED;
}

static void take_chunks(void *context) {
    struct native_reader *reader = context;
    for (struct chunk *chunk = reader->chunks;
         !reader->malformed_offset && (reader->outcome = take_chunk(reader, chunk)) == CHUNK_READ;) {
        struct buffer *plain = &chunk->plain;
        chunk = &reader->chunks[read_ahead_hand_over(&reader->ahead)];
        if (plain->count > USUAL_CHUNK_BYTES) {
            pipeline_drain(&reader->ahead.pipeline);
            buffer_free(plain);
        }
    }
}

static void parse_chunk(void *context, size_t at) {
    struct native_reader *reader = context;
    const struct chunk *chunk = &reader->chunks[at];
    if (!reader->malformed_offset && !sections_read(&reader->sections, chunk->plain.items, chunk->plain.count))
        reader->malformed_offset = chunk->offset;
}

/* Gives how the file ended, and the offset of the chunk at which it did. */
static enum chunk_outcome read_chunks(struct native_reader *reader, uint64_t *offset) {
    reader->ahead = (struct read_ahead){&reader->input, 1, take_chunks, parse_chunk, reader};
    struct trace *trace = &reader->sections.profile->trace;
    bool is_large = reader->input->size >= FEWEST_BYTES_FOR_A_THREAD;
    if (is_large) {
        /* Room that is there from the start comes in huge pages. */
        size_t stacks = LESSER(reader->input->size / USUAL_STACK_BYTES, MOST_EXPECTED_STACKS);
        ARRAY_RESERVE(trace->stacks, stacks);
        ARRAY_RESERVE(reader->sections.stack_depths, stacks);
        samples_start_packer(&trace->samples);
    }
    read_ahead_run(&reader->ahead);
    if (is_large)
        samples_finish_packer(&trace->samples);
    for (size_t at = 0; at < READ_AHEAD_BATCHES; at++)
        buffer_free(&reader->chunks[at].plain);
    *offset = reader->malformed_offset ? reader->malformed_offset : reader->last_offset;
    return reader->malformed_offset ? CHUNK_DAMAGED : reader->outcome;
}

/* Each stack becomes a node for every frame of its inline chain. */
static bool unfolds_too_far(const struct native_reader *reader, const struct profile *profile) {
    const index_array *depths = &reader->sections.frame_depths;
    uint64_t most = LIMIT_RECORD_BYTES / 32 + reader->input->offset * MOST_EXPANSION;
    uint64_t deepest = 0;
    ARRAY_EACH (depth, *depths)
        deepest = GREATER(deepest, *depth);
    if ((deepest + 1) * profile->trace.stacks.count <= most)
        return false;
    uint64_t nodes = 0;
    ARRAY_EACH (stack, profile->trace.stacks) {
        uint32_t frame = symbols_frame_of(&profile->symbols, stack->address);
        nodes += 1 + (frame < depths->count ? depths->items[frame] : 0);
    }
    return nodes > most;
}

static bool read_file(struct reading *reading, struct error *error) {
    struct input *input = reading->input;
    struct trace *trace = &reading->profile->trace;
    struct reader header = reader_over(input_take(input, HEADER_BYTES), HEADER_BYTES, HOST_IS_BIG_ENDIAN);
    reader_take(&header, MAGIC_BYTES, 1);
    uint32_t version = reader_u32(&header);
    if (version > NATIVE_VERSION)
        return FAIL(error,
                    "%s is in format version %u, from a later tuiprof; this one reads up to version %d. Upgrade "
                    "tuiprof to open it",
                    input->name, version, NATIVE_VERSION);
    struct native_reader reader = {input, .sections = {reading->profile, TABLES_ALL}};
    uint64_t offset = 0;
    enum chunk_outcome outcome = version ? read_chunks(&reader, &offset) : CHUNK_DAMAGED;
    const uint8_t *more;
    if (outcome == CHUNK_WAS_LAST && input_peek(input, 1, &more))
        trace_notice(trace, "%s goes on after the end of its recording. To merge recordings, name each.", input->name);
    if (unfolds_too_far(&reader, reading->profile))
        outcome = CHUNK_TOO_LARGE;
    section_reader_free(&reader.sections);

    if (outcome == CHUNK_TOO_LARGE)
        return FAIL(error, "%s expands beyond any real recording, in the chunk at offset %" PRIu64, input->name,
                    offset);
    if (!trace->events.count)
        return FAIL(error, "%s is damaged or cut short at offset %" PRIu64 ", before its first sample", input->name,
                    offset);
    if (outcome == CHUNK_DAMAGED)
        trace_notice(trace, "%s is damaged at offset %" PRIu64 ". What comes before that is shown.", input->name,
                     offset);
    else if (outcome == CHUNK_MISSING && input->failure != ECANCELED)
        trace_notice(trace,
                     "%s ends early, at offset %" PRIu64
                     ": it was cut short, or its recorder was killed or still runs. What comes before that is shown.",
                     input->name, offset);
    return true;
}

/* The samples that count, of every event. Their stacks are kept as they are. */
static bool write_file(const struct analysis *analysis, FILE *out, struct error *error) {
    const struct trace *trace = &analysis->profile->trace;
    struct profile view = *analysis->profile; /* shares every table but the samples and runs */
    view.trace.samples = analysis_samples(analysis, true);
    memset(&view.trace.runs, 0, sizeof view.trace.runs);
    const struct sample_filter *filter = &analysis->query.filter;
    ARRAY_EACH (run, trace->runs)
        if (run->start >= filter->from && (!filter->until || run->end <= filter->until))
            ARRAY_PUSH(view.trace.runs, *run);
    bool written = native_write_profile(&view, fileno(out)) || FAIL(error, "%s", strerror(errno));
    samples_free(&view.trace.samples);
    ARRAY_FREE(view.trace.runs);
    return written;
}

const struct format native_format = {"tuiprof",    recognizes,        read_file,           write_file,
                                     {".tuiprof"}, .is_binary = true, .is_recording = true};
