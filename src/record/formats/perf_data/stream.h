/* Cuts perf's bytes into records. It unpacks compressed ones, and steps over the payloads that trail some. */
#pragma once

#include "record/decode/decoder.h"
#include "record/formats/input.h"

#include <zstd.h>

/* The records that perf itself writes, as opposed to the kernel. */
enum {
    RECORD_ATTRIBUTES = 64,
    RECORD_FIRST_OF_PERF = RECORD_ATTRIBUTES,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_HARDWARE_TRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_ALIGNED = 83,
};

struct record_stream {
    struct input *input;
    uint64_t end; /* of the records; UINT64_MAX if they last as long as the input */
    bool swap;

    uint64_t offset;    /* of the last record, or of the compressed one that held it */
    const char *damage; /* what stopped it at `offset`, or NULL */
    bool had_hardware_trace;

    ZSTD_DStream *zstd;
    struct reader batch; /* what is left of the last compressed record */
    size_t piece_bytes;
    ZSTD_inBuffer packed;
    bool may_unpack_more;
    struct buffer unpacked;
    size_t unpacked_at;
    uint64_t packed_bytes, unpacked_records;
};

void record_stream_free(struct record_stream *stream);
/* False at the end. The record is good until the next call. */
bool record_stream_next(struct record_stream *stream, struct perf_record *record);
