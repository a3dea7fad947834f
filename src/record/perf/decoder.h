/* Applies the kernel's perf records, in time order, to a tracker. It serves live recording and perf.data alike. */
#pragma once

#include "record/perf/sample.h"
#include "record/unwind/unwinder.h"

struct perf_source {
    struct perf_event_attr attributes;
    uint32_t event; /* in the trace; NONE for one that only brings mappings and names */
};

struct perf_decoder {
    struct tracker *tracker;
    struct unwinder *unwinder;
    bool swap;
    ARRAY(struct perf_source) sources;
    struct map source_of_id;
    uint64_t out_of_copy; /* how many stacks were deeper than their copy */
    index_array addresses;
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
struct perf_record perf_record_at(const void *bytes, size_t size, bool swap);
/* The event that a record belongs to, or NULL. */
const struct perf_source *perf_decoder_source(const struct perf_decoder *decoder, const struct perf_record *record);
/* Records of other kinds are ignored. False if it is malformed. */
bool perf_decoder_apply(struct perf_decoder *decoder, const struct perf_record *record);
/* Leaves a parsed sample's addresses in decoder->addresses, as tracker_add_sample takes them. */
void perf_decoder_stack(struct perf_decoder *decoder, const struct perf_source *source,
                        const struct perf_sample *sample, struct process *process);
