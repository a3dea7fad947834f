/* Applies the kernel's perf records, in time order, to a tracker. It serves live recording and perf.data alike. */
#pragma once

#include "record/perf/counters.h"
#include "record/unwind/unwinder.h"

struct perf_source {
    struct perf_event_attr attributes;
    uint32_t event;  /* in the trace; NONE for one that only brings mappings and names */
    bool is_off_cpu; /* it is `perf record --off-cpu`'s, whose samples wrap one of the thread that waited */
};

struct perf_thread;

struct perf_decoder {
    struct tracker *tracker;
    struct unwinder *unwinder;
    bool swap;
    ARRAY(struct perf_source) sources;
    struct map source_of_id;
    uint32_t branch_depth;  /* how many calls the processor's branch stack holds; 0 if unknown */
    bool stitches_branches; /* continue a branch stack that overflowed with the thread's previous one */
    uint64_t out_of_copy;   /* how many stacks were deeper than their copy */
    bool could_not_stitch;
    index_array addresses;

    size_t deepest_branches;
    uint64_t latest_time;
    uint64_t lost_in_buffers, lost_by_events; /* two counts of the same losses */
    struct counters counters;
    struct map thread_of_tid;
    ARRAY(struct perf_thread) threads;
};

void perf_decoder_init(struct perf_decoder *decoder, struct unwinder *unwinder);
void perf_decoder_free(struct perf_decoder *decoder);
/* Returns the index for perf_decoder_add_id. */
uint32_t perf_decoder_add_source(struct perf_decoder *decoder, const struct perf_event_attr *attributes,
                                 uint32_t event);
void perf_decoder_add_id(struct perf_decoder *decoder, uint64_t id, uint32_t source);

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct reader body;
};

/* `bytes` is a whole record, header included. */
static inline struct perf_record perf_record_at(const void *bytes, size_t size, bool swap) {
    struct reader reader = reader_over(bytes, size, swap);
    uint32_t type = reader_u32(&reader);
    uint16_t misc = reader_u16(&reader);
    reader_u16(&reader);
    return (struct perf_record){type, misc, reader_part(&reader, reader_left(&reader), 1)};
}

/* The event that a record belongs to, or NULL. */
const struct perf_source *perf_decoder_source(const struct perf_decoder *decoder, const struct perf_record *record);
/* Whether perf_decoder_apply does anything with a kind of record. */
bool perf_decoder_wants(uint32_t type);
/* False if it is malformed. */
bool perf_decoder_apply(struct perf_decoder *decoder, const struct perf_record *record);
/* Adds the samples that still wait for their user parts. */
void perf_decoder_finish(struct perf_decoder *decoder);
/* Leaves a parsed sample's addresses in decoder->addresses, as tracker_add_sample takes them. */
void perf_decoder_stack(struct perf_decoder *decoder, const struct perf_source *source,
                        const struct perf_sample *sample, struct process *process);

struct perf_mapping {
    int32_t pid;
    bool executable;
    struct mapping_report report; /* its path points into the record */
    uint64_t generation;          /* of the inode; 0 if unknown */
};

/* For either kind of mapping record. False if it is malformed. */
bool perf_mapping_parse(const struct perf_record *record, struct perf_mapping *mapping);
