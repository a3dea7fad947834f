/* Reads the records of a recording's streams, and passes them on in time order. */
#pragma once

#include "record/formats/perf_data/queue.h"
#include "record/formats/perf_data/stream.h"

struct record_sink {
    void (*apply)(void *context, const struct queued_record *record);
    void *context;
};

/* The sink is called on the caller's thread, while another may be reading on. That one looks at the attributes and ids
 * of the decoder's sources, which only RECORD_ATTRIBUTES may change. Returns how many mappings came too late to be put
 * in order. */
uint64_t records_sort(struct record_stream *streams, size_t count, const struct perf_decoder *decoder,
                      struct record_sink sink);
