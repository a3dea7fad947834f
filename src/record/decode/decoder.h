/* Applies the kernel's perf records, in time order, to a tracker. It serves live recording and perf.data alike. */
#pragma once

#include "record/decode/state.h"

void perf_decoder_init(struct perf_decoder *decoder, struct unwinder *unwinder);
void perf_decoder_free(struct perf_decoder *decoder);
/* Returns the index for the next two. Its samples count once it has an event. */
uint32_t perf_decoder_add_source(struct perf_decoder *decoder, const struct perf_event_attr *attributes);
void perf_decoder_add_event(struct perf_decoder *decoder, uint32_t source, struct event_descriptor descriptor);
void perf_decoder_add_id(struct perf_decoder *decoder, uint64_t id, uint32_t source);

/* Whether perf_decoder_apply does anything with a kind of record. */
bool perf_decoder_wants(uint32_t type);
/* False if it is malformed. */
bool perf_decoder_apply(struct perf_decoder *decoder, const struct perf_record *record);
/* Adds the samples that still wait for their user parts. */
void perf_decoder_finish(struct perf_decoder *decoder);

struct perf_mapping {
    int32_t pid;
    bool executable;
    struct mapping_report report; /* its path points into the record */
    uint64_t generation;          /* of the inode; 0 if unknown */
};

/* For either kind of mapping record. False if it is malformed. */
bool perf_mapping_parse(const struct perf_record *record, struct perf_mapping *mapping);
