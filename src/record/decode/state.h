/* What the decoder's parts share: the events of a recording, and what is remembered from one record to the next. */
#pragma once

#include "record/decode/counters.h"
#include "record/decode/event.h"
#include "record/unwind/truncations.h"

struct perf_source {
    struct perf_event_attr attributes;
    uint32_t event; /* in the trace; NONE for one that only brings mappings and names */
    enum event_value value;
};

struct perf_thread;

struct perf_decoder {
    struct tracker *tracker;
    struct unwinder *unwinder;
    bool swap;
    ARRAY(struct perf_source) sources;
    struct map source_of_id;
    uint32_t branch_depth;   /* how many calls the CPU's branch stack holds; 0 if unknown */
    bool stitches_branches;  /* continue a branch stack that overflowed with the thread's previous one */
    const char *beyond_copy; /* the cause to give for a stack that is deeper than its copy */
    /* Sees each sample once its stack is made, and is true if it has taken it over. It may be NULL. */
    bool (*divert)(void *context, const struct perf_sample *sample, struct tracked_sample cost);
    void *context;

    index_array addresses;        /* of the last sample */
    struct truncation truncation; /* the same */
    struct truncations truncations;
    uint64_t out_of_copy; /* how many stacks were deeper than a copy of the full size */
    bool could_not_stitch;
    size_t deepest_branches;
    uint64_t latest_time;
    uint64_t lost_in_buffers, lost_by_events; /* two counts of the same losses */
    struct counters counters;
    struct map thread_of_tid;
    ARRAY(struct perf_thread) threads;
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct reader body;
};

/* `bytes` is a whole record, header included. */
ALWAYS_INLINE struct perf_record perf_record_at(const void *bytes, size_t size, bool swap) {
    struct reader reader = reader_over(bytes, size, swap);
    uint32_t type = reader_u32(&reader);
    uint16_t misc = reader_u16(&reader);
    reader_u16(&reader);
    return (struct perf_record){type, misc, {reader.bytes + reader.at, reader_left(&reader), 0, swap, reader.failed}};
}

/* The event that a record belongs to, or NULL. */
static inline const struct perf_source *perf_decoder_source(const struct perf_decoder *decoder,
                                                            const struct perf_record *record) {
    const struct perf_source *first = decoder->sources.items;
    if (decoder->sources.count <= 1)
        return first;
    uint64_t id = perf_record_id(&first->attributes, record->type, record->body);
    uint32_t source = id ? map_get(&decoder->source_of_id, id) : 0;
    return source == NONE ? NULL : &first[source];
}
