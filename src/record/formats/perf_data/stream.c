#include "record/formats/perf_data/stream.h"

#include "core/limits.h"

enum {
    HEADER_BYTES = sizeof(struct perf_event_header),
    ALIGNED_HEADER_BYTES = HEADER_BYTES + 8,
    UNPACK_BYTES = 1 << 18,
    /* Records differ at least in their times, so real ones take a byte or more each however well they compress. */
    MOST_RECORDS_IN_A_BYTE = 16,
    RECORDS_BEYOND_SUSPICION = 1 << 20,
};

static const char cut_short[] = "the file ends early";

void record_stream_free(struct record_stream *stream) {
    ZSTD_freeDStream(stream->zstd);
    buffer_free(&stream->unpacked);
}

static bool stop(struct record_stream *stream, const char *damage) {
    stream->damage = damage;
    return false;
}

static size_t stated_size(const uint8_t *header, bool swap) {
    struct reader size = reader_over(header + offsetof(struct perf_event_header, size), 2, swap);
    return reader_u16(&size);
}

/* All compressed records are one zstd stream, which is cut without regard to the records inside. */
static bool unpack_more(struct record_stream *stream) {
    struct buffer *unpacked = &stream->unpacked;
    ARRAY_RESERVE(*unpacked, UNPACK_BYTES);
    unpacked->count -= stream->unpacked_at;
    memmove(unpacked->items, unpacked->items + stream->unpacked_at, unpacked->count);
    stream->unpacked_at = 0;
    if (stream->packed.pos == stream->packed.size && reader_left(&stream->batch)) {
        reader_take(&stream->batch, stream->batch.at ? ALIGNED_HEADER_BYTES : 0, 1);
        size_t size = LESSER(reader_left(&stream->batch), stream->piece_bytes);
        stream->packed = (ZSTD_inBuffer){reader_take(&stream->batch, size, 1), size, 0};
    }
    ZSTD_outBuffer out = {unpacked->items, UNPACK_BYTES, unpacked->count};
    if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed)))
        return stop(stream, "a compressed record cannot be unpacked");
    unpacked->count = out.pos;
    stream->may_unpack_more =
        stream->packed.pos < stream->packed.size || reader_left(&stream->batch) || out.pos == out.size;
    return true;
}

static bool next_unpacked(struct record_stream *stream, struct perf_record *record) {
    do {
        size_t left = stream->unpacked.count - stream->unpacked_at;
        if (left < HEADER_BYTES)
            continue;
        const uint8_t *bytes = stream->unpacked.items + stream->unpacked_at;
        size_t size = stated_size(bytes, stream->swap);
        if (size < HEADER_BYTES)
            return stop(stream, "a compressed record holds one of impossible size");
        if (size > left)
            continue;
        if (++stream->unpacked_records > RECORDS_BEYOND_SUSPICION + MOST_RECORDS_IN_A_BYTE * stream->packed_bytes)
            return stop(stream, "it unpacks to far more records than a recording of its size can hold");
        *record = perf_record_at(bytes, size, stream->swap);
        stream->unpacked_at += size;
        return true;
    } while (stream->may_unpack_more && unpack_more(stream));
    return false;
}

static bool start_unpacking(struct record_stream *stream, struct perf_record *record) {
    uint64_t size = record->type == RECORD_COMPRESSED ? reader_left(&record->body) : reader_u64(&record->body);
    stream->batch = reader_part(&record->body, size, 1);
    if (stream->batch.failed)
        return stop(stream, "a compressed record has an impossible size");
    if (!stream->zstd && !(stream->zstd = ZSTD_createDStream()))
        memory_exhausted();
    stream->packed_bytes += size;
    stream->piece_bytes = size > UINT16_MAX - ALIGNED_HEADER_BYTES && record->type == RECORD_COMPRESSED_ALIGNED
                              ? UINT16_MAX - ALIGNED_HEADER_BYTES
                              : size;
    stream->may_unpack_more = true;
    return true;
}

/* Some versions of perf write several aligned compressed records as a batch: the first has the size of them all, which
 * wraps in its 16 bits, and every one but the last is as large as a record can be. */
static size_t whole_size(struct record_stream *stream, const uint8_t *header) {
    size_t size = stated_size(header, stream->swap);
    if (perf_record_at(header, HEADER_BYTES, stream->swap).type != RECORD_COMPRESSED_ALIGNED)
        return size;
    size_t got = input_peek(stream->input, ALIGNED_HEADER_BYTES, &header);
    struct reader body = perf_record_at(header, got, stream->swap).body;
    uint64_t data_size = reader_u64(&body);
    size_t whole = (ALIGNED_HEADER_BYTES + data_size + 7) / 8 * 8;
    return data_size < LIMIT_RECORD_BYTES && (uint16_t)whole == size ? whole : size;
}

static bool next_stored(struct record_stream *stream, struct perf_record *record) {
    struct input *input = stream->input;
    const uint8_t *bytes;
    stream->offset = input->offset;
    size_t got = input->offset < stream->end ? input_peek(input, HEADER_BYTES, &bytes) : 0;
    if (!got && (stream->end == UINT64_MAX || input->offset >= stream->end))
        return stop(stream, stream->unpacked_at < stream->unpacked.count ? cut_short : NULL);
    if (got < HEADER_BYTES)
        return stop(stream, cut_short);
    size_t size = whole_size(stream, bytes);
    if (size < HEADER_BYTES || size > stream->end - input->offset)
        return stop(stream, "a record has an impossible size");
    if (!(bytes = input_take(input, size)))
        return stop(stream, cut_short);
    *record = perf_record_at(bytes, size, stream->swap);
    return true;
}

static bool skip_payload(struct record_stream *stream, uint64_t size) {
    if (size > stream->end - stream->input->offset)
        return stop(stream, "a record has an impossible size");
    return input_skip(stream->input, size) || stop(stream, cut_short);
}

bool record_stream_next(struct record_stream *stream, struct perf_record *record) {
    while (!stream->damage) {
        if (stream->zstd && next_unpacked(stream, record))
            return true;
        if (stream->damage || !next_stored(stream, record))
            return false;
        switch (record->type) {
        case RECORD_COMPRESSED:
        case RECORD_COMPRESSED_ALIGNED:
            start_unpacking(stream, record);
            break;
        case RECORD_TRACING_DATA:
            skip_payload(stream, reader_u32(&record->body));
            break;
        case RECORD_HARDWARE_TRACE:
            stream->had_hardware_trace = true;
            skip_payload(stream, reader_u64(&record->body));
            break;
        default:
            return true;
        }
    }
    return false;
}
